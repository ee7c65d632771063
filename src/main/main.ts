import { messageOf } from '../core/errors.ts';
import { systemClock } from '../platform/system/clock.ts';
import { DAEMON_EXIT } from '../platform/system/daemon-exit.ts';
import { Home } from '../platform/system/home.ts';
import { log } from '../platform/system/log.ts';
import { lockHome } from './lock.ts';

process.on('uncaughtException', (error) => {
  log(`crashed: ${error.stack}`);
  process.exit(DAEMON_EXIT.crashed);
});

try {
  // Whoever starts the daemon makes the home its directory. Git, too, knows the home by its real path.
  const home = new Home(process.cwd());
  const lock = lockHome(home);
  if (!lock) process.exit(DAEMON_EXIT.alreadyRunning);
  // Loaded only by the winner, so that twenty started at once cost little.
  const { runDaemon } = await import('./daemon.ts');
  await runDaemon(home, lock, systemClock);
} catch (error) {
  log(`cannot start: ${messageOf(error)}`);
  process.exit(DAEMON_EXIT.cannotStart);
}
