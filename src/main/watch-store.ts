import type { Engine } from '../app/engine.ts';
import { messageOf } from '../core/errors.ts';
import type { ChannelSenders } from '../integrations/channels/senders.ts';
import type { Store } from '../platform/store/store.ts';
import { DAEMON_EXIT } from '../platform/system/daemon-exit.ts';
import { log } from '../platform/system/log.ts';

/** Tells the channels of a database that keeps failing, and restores one whose file has gone. */
export function watchStore({ file, database, name }: Store, engine: Engine, senders: ChannelSenders): void {
  const outage = engine.health.lasting();
  if (outage) senders.alert(outage);
  if (!file || file.isIntact()) return;
  void engine.between(async () => {
    try {
      await file.restoreFrom(database);
      log(`${name} was deleted or replaced, so the daemon starts again`);
      // The connection is not closed, since that would delete the new files' journal by its name.
      process.exit(DAEMON_EXIT.crashed);
    } catch (error) {
      engine.health.noteFault(`${name} is damaged, and cannot be restored: ${messageOf(error)}`);
    }
  });
}
