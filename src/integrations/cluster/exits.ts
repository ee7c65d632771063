import { messageOf } from '../../core/errors.ts';
import { DAEMON_EXIT } from '../../platform/system/installation.ts';
import { log } from '../../platform/system/log.ts';

/** This daemon may decide nothing more. Its agents go on, and the next daemon adopts them. */
export function giveWay(error: unknown): never {
  log(`cannot start: ${messageOf(error)}`);
  process.exit(DAEMON_EXIT.cannotStart);
}

/** What this daemon remembers is wrong, so its guardian is made to start another. */
export function startAfresh(why: string): never {
  log(`starting afresh: ${why}`);
  process.exit(DAEMON_EXIT.crashed);
}
