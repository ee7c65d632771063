import { messageOf } from '../../core/errors.ts';
import { DAEMON_EXIT } from '../../platform/system/daemon-exit.ts';
import { log } from '../../platform/system/log.ts';

/** Exits without a restart. The agents keep running, and the next daemon adopts them. */
export function exitWithoutRestart(error: unknown): never {
  log(`cannot start: ${messageOf(error)}`);
  process.exit(DAEMON_EXIT.cannotStart);
}

/** Exits as if it had crashed, so that the guardian starts a new daemon that reloads the state. */
export function exitForRestart(why: string): never {
  log(`starting afresh: ${why}`);
  process.exit(DAEMON_EXIT.crashed);
}
