import { messageOf } from '../core/errors.ts';
import { systemClock } from '../platform/system/clock.ts';
import { DAEMON_EXIT, UNDER_LAUNCHD } from '../platform/system/daemon-exit.ts';
import { Home } from '../platform/system/home.ts';
import { SEND_ONLY } from '../platform/system/installation.ts';
import { log } from '../platform/system/log.ts';
import { allowSlowHandshakes } from '../platform/system/network.ts';
import { lockHome } from './lock.ts';

process.on('uncaughtException', (error) => {
  log(`crashed: ${error.stack}`);
  process.exit(DAEMON_EXIT.crashed);
});

/** launchd starts a job again after any status but 0, even if that cannot help. */
function giveUp(status: number): never {
  return process.exit(process.argv.includes(UNDER_LAUNCHD) ? DAEMON_EXIT.stopped : status);
}

async function start(): Promise<void> {
  // Whoever starts the daemon makes the home its directory. Git, too, knows the home by its real path.
  const home = new Home(process.cwd());
  const lock = lockHome(home);
  if (!lock) giveUp(DAEMON_EXIT.alreadyRunning);
  // Loaded only by the winner, so that twenty started at once cost little.
  const { runDaemon } = await import('./daemon.ts');
  await runDaemon(home, lock, systemClock);
}

try {
  allowSlowHandshakes();
  await (process.argv.includes(SEND_ONLY) ? (await import('./send.ts')).sendRequest() : start());
} catch (error) {
  log(`cannot start: ${messageOf(error)}`);
  giveUp(DAEMON_EXIT.cannotStart);
}
