import { accessSync, constants, existsSync, statSync } from 'node:fs';
import { dirname, resolve } from 'node:path';
import type { Denial } from '../core/task/task.ts';
import { userHome } from '../system/home.ts';
import type { Access } from './access.ts';
import { isWithin, realPath, ruleAt } from './rules.ts';

/** A read-only mount gives the first error, and Landlock the second. */
const REFUSED = /read-only file system|\bEROFS\b|permission denied|\bEACCES\b/i;
const PATH = /['"‘`]((?:\.\.)?\/[^'"’`\n]+)['"’`]|(?<![\w/.:~-])((?:\.\.)?\/[^\s'"’`:,;()]+(?: [^\s:/]+\/[^\s:]+)*)/g;
/** Neither `sudo` nor `mount` can gain its rights inside a sandbox. */
const NEEDS_RIGHTS =
  /^(sudo: .*(no new privileges|must be owned by uid 0|effective uid is not 0|is owned by uid)|(bwrap|mount|unshare|su): .*(not permitted|permission denied|must be superuser)).*/im;
const LONGEST_LINE = 2_000;
const MOST_LINES = 20;

export const UNCONFINE = 'confine = false in heeler.toml';
const NEVER = 'no setting does; a task changes only its own workspace';

/** What a run's output shows that its sandbox has refused. */
export function refusalsIn(output: string, access: Access): Denial[] {
  const lines = REFUSED.test(output) ? output.split('\n').filter((line) => REFUSED.test(line)) : [];
  const paths = lines.slice(0, MOST_LINES).flatMap((line) => refusedPath(line.slice(0, LONGEST_LINE), access) ?? []);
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
    .findLast((path) => !access.canWrite(path) && isWritableOutside(path));
}

/** Otherwise the sandbox is not the cause. */
function isWritableOutside(path: string): boolean {
  if (/^\/(dev|proc|sys)(\/|$)/.test(path)) return false;
  try {
    accessSync(nearestExisting(path).existing, constants.W_OK);
    return true;
  } catch {
    return false;
  }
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

function nearestExisting(path: string, firstMissing?: string): { existing: string; firstMissing?: string } {
  return existsSync(path) ? { existing: path, firstMissing } : nearestExisting(dirname(path), path);
}
