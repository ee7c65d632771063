import { existsSync, statSync } from 'node:fs';
import { dirname, resolve } from 'node:path';
import type { Denial } from '../../core/task/checks.ts';
import { userHome } from '../../platform/system/home.ts';
import type { Access } from './access.ts';
import { folderToLinkIn } from './hard-links.ts';
import { isWithin, mayWrite, nearestExisting, realPath } from './paths.ts';
import { ruleAt } from './rules.ts';

const BY_MOUNT = /read-only file system|\bEROFS\b/i;
const BY_LANDLOCK = /permission denied|\bEACCES\b/i;
const PATH = /['"‘`]((?:\.\.)?\/[^'"’`\n]+)['"’`]|(?<![\w/.:~-])((?:\.\.)?\/[^\s'"’`:,;()]+(?: [^\s:/]+\/[^\s:]+)*)/g;
/** Inside a sandbox, `sudo` and `mount` cannot gain their rights, and another sandbox may not start. */
const NEEDS_RIGHTS =
  /^(sudo: .*(no new privileges|must be owned by uid 0|effective uid is not 0|is owned by uid)|(mount|unshare|su): .*(not permitted|permission denied|must be superuser)|(bwrap|landlock): ).*/im;
const KERNEL_FILES = /^\/(dev|proc|sys)(\/|$)/;
const LONGEST_LINE = 2_000;
const MOST_LINES = 20;

const UNCONFINE = 'confine = false in heeler.toml';
const NEVER = 'no setting does; a task changes only its own workspace';

/** What a run's output shows that its sandbox has refused. */
export function refusalsIn(output: string, access: Access): Denial[] {
  const pathsIn = (error: RegExp): string[] =>
    (error.test(output) ? output.split('\n') : [])
      .filter((line) => error.test(line))
      .slice(0, MOST_LINES)
      .flatMap((line) => refusedPath(line.slice(0, LONGEST_LINE), access) ?? []);
  // Landlock's error has many other causes, so it counts only in the folder that Landlock guards.
  const doubtful = pathsIn(BY_LANDLOCK);
  const guarded = doubtful.length > 0 && folderToLinkIn(access);
  const paths = [...pathsIn(BY_MOUNT), ...doubtful.filter((path) => guarded && isWithin(path, guarded))];
  const needsRights = NEEDS_RIGHTS.exec(output)?.[0];
  return [
    ...[...new Set(paths)].map((path) => ({ what: `writing ${path}`, allow: adviceFor(path, access) })),
    ...(needsRights ? [{ what: needsRights, allow: UNCONFINE }] : []),
  ];
}

/** A line often begins with the program that complains, so its last path is the likeliest. */
function refusedPath(line: string, access: Access): string | undefined {
  return [...line.matchAll(PATH)]
    .filter(({ index, 0: text }) => index > 0 || !/^: (line )?\d+:|^: can/.test(line.slice(text.length)))
    .map(([, quoted, bare = '']) => resolve(access.workspace, quoted ?? bare))
    .findLast((path) => !access.canWrite(path) && !KERNEL_FILES.test(path) && mayWrite(path));
}

/** The line of configuration that would let a run write this path. */
export function adviceFor(refused: string, access: Access): string {
  const { env, config } = access.request;
  const path = realPath(refused);
  const isClosed = access.guarded.some((dir) => isWithin(path, dir)) || ruleAt(access.rules, path) !== undefined;
  if (isClosed) return NEVER;

  const home = realPath(userHome(env));
  const { existing, firstMissing } = nearestExisting(path);
  const folder = statSync(existing).isDirectory() ? existing : dirname(existing);
  const isTooWide = [home, ...access.guarded].some((dir) => isWithin(dir, folder));
  const wanted = isTooWide ? (firstMissing ?? path) : folder;
  const short = isWithin(wanted, home) ? `~${wanted.slice(home.length)}` : wanted;
  const list = [...new Set([...config.writable, short])].map((entry) => JSON.stringify(entry)).join(', ');
  return `writable = [${list}] in heeler.toml${existsSync(wanted) ? '' : `, once ${short} exists`}`;
}
