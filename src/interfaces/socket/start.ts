import { spawn } from 'node:child_process';
import { once } from 'node:events';
import {
  chmodSync,
  closeSync,
  existsSync,
  mkdirSync,
  openSync,
  readdirSync,
  readFileSync,
  statSync,
  writeFileSync,
} from 'node:fs';
import { homedir } from 'node:os';
import { quote } from 'shell-quote';
import { BadInput, messageOf, Refusal } from '../../core/errors.ts';
import { DAEMON_EXIT } from '../../platform/system/daemon-exit.ts';
import { untied } from '../../platform/system/environment.ts';
import { readIfPresent, readJson } from '../../platform/system/files.ts';
import { type Environment, type Home, PRIVATE_DIRECTORY, PRIVATE_FILE } from '../../platform/system/home.ts';
import { daemonCommand } from '../../platform/system/installation.ts';
import { lastLineOf } from '../../platform/system/text.ts';

const MOST_CRASHES = 20;
/** The mode bit of a directory such as /tmp. */
const STICKY = 0o1000;

/** Restarts the daemon: at once after a SIGKILL, and a limited number of times after a crash. */
const GUARDIAN = `crashes=0
while [ $crashes -lt ${MOST_CRASHES} ]; do
  "$@"; status=$?
  case $status in
    ${DAEMON_EXIT.stopped}|${DAEMON_EXIT.cannotStart}|${DAEMON_EXIT.alreadyRunning}|126|127) exit $status ;;
    137) ;;
    *) command -p sleep $crashes; crashes=$((crashes + 1)) ;;
  esac
  [ -e daemon.lock ] || exit $status
done
exit $status`;

/** heeler makes its home private, and clears out folders in it, so it must not be a directory that has other uses. */
function hasOtherUses(home: Home): boolean {
  const holdsFiles = (dir: string): boolean => existsSync(dir) && readdirSync(dir).some((name) => name !== '.DS_Store');
  const isShared =
    home.root === homedir() || ((statSync(home.root, { throwIfNoEntry: false })?.mode ?? 0) & STICKY) !== 0;
  // A hook may have written to `sessions` before any daemon ran.
  const hasFilesInOwnFolders = home.directories.some((dir) => dir !== home.sessions && holdsFiles(dir));
  return (isShared || hasFilesInOwnFolders) && !existsSync(home.lock) && !existsSync(home.database);
}

export function prepareHome(home: Home): void {
  if (hasOtherUses(home))
    throw new BadInput(`HEELER_HOME must be a directory for heeler alone, and ${home.root} has other uses`);
  try {
    mkdirSync(home.root, PRIVATE_DIRECTORY);
    chmodSync(home.root, PRIVATE_DIRECTORY.mode);
  } catch (error) {
    throw new BadInput(`HEELER_HOME must be a directory of your own, and ${home.root} is not: ${messageOf(error)}`);
  }
}

/** A service runs this script, so that it follows Node and heeler when an upgrade moves them. */
export function writeServiceScript(home: Home): void {
  const [node = '', ...args] = daemonCommand;
  const script = `node=${quote([node])}\n[ -x "$node" ] || node=node\nexec "$node" ${quote(args)} "$@"\n`;
  if (readIfPresent(home.serviceScript) !== script) writeFileSync(home.serviceScript, script, PRIVATE_FILE);
}

/** Resolves if the daemon ends: with an error if it could not start, with null if another daemon was there. */
export function startDaemon(home: Home, env: Environment, mayUseService: boolean): Promise<Error | null> {
  prepareHome(home);
  const log = openSync(home.daemonLog, 'a', PRIVATE_FILE.mode);
  const throughService = mayUseService ? readJson<string[]>(home.service) : undefined;
  if (throughService) writeServiceScript(home);
  // If the service manager cannot be reached, as in some ssh sessions, use the guardian instead.
  const script = throughService ? `${quote(throughService)} && exit 0\n${GUARDIAN}` : GUARDIAN;
  const guardian = spawn('/bin/sh', ['-c', script, 'heeler-guardian', ...daemonCommand], {
    cwd: home.root,
    env: untied(env),
    detached: true,
    stdio: ['ignore', log, log],
  });
  closeSync(log);
  guardian.unref();
  return new Promise((resolve) => {
    guardian.on('error', resolve).on('exit', (status) => {
      if (status === DAEMON_EXIT.alreadyRunning || status === DAEMON_EXIT.stopped) return resolve(null);
      const lastLine = lastLineOf(readFileSync(home.daemonLog, 'utf8').trim());
      return resolve(
        new Refusal(`the daemon did not start: ${lastLine.replace(/^.*?cannot start: /, '')} (see ${home.daemonLog})`),
      );
    });
  });
}

/** For a service manager, or a person who wants to watch. Resolves with the status to exit with. */
export async function runInForeground(home: Home, env: Environment): Promise<number> {
  prepareHome(home);
  const [node = '', ...args] = daemonCommand;
  const daemon = spawn(node, args, { cwd: home.root, env: untied(env), stdio: ['ignore', 'inherit', 'inherit'] });
  for (const signal of ['SIGTERM', 'SIGINT', 'SIGHUP'] as const) process.on(signal, () => daemon.kill(signal));
  const [status] = await once(daemon, 'exit');
  if (status === DAEMON_EXIT.alreadyRunning) throw new Refusal('a daemon is running already; `heeler down` stops it');
  return status === DAEMON_EXIT.stopped ? 0 : 1;
}
