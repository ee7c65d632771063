import { basename, dirname } from 'node:path';
import { type RawPath, readable } from '../../../platform/git/paths.ts';
import { execute } from '../../../platform/system/execute.ts';

/** These unpack every package. pnpm, Bun and uv only link them, which is faster than a copy. */
const UNPACKS = /\b(npm|yarn)\b/;
/** Other files, such as Yarn's compressed state, may hold a path that no search finds. */
const PLAIN_INSTALL = /(^|\/)(node_modules\/|\.husky\/.*|package-lock\.json)$/;
/** Succeeds if no link below the paths is absolute, and no file holds the text. */
const SEARCH = `text=$1; shift
[ -z "$(command -p find "$@" -type l -lname '/*')" ] || exit 1
command -p grep -rqF -- "$text" "$@"; [ $? = 1 ]`;

export function mayBePortable(setup: string | null): boolean {
  return UNPACKS.test(setup ?? '');
}

/** Whether what a set-up has made in `dir` would be the same in another workspace. `settingsDir` has what it wrote for git. */
export async function isPortable(dir: string, made: RawPath[], settingsDir: string): Promise<boolean> {
  if (!made.every((path) => PLAIN_INSTALL.test(path))) return false;
  // A URL writes the rest of the name in another way.
  const ownPath = `${basename(dirname(dir))}/${basename(dir).split('+')[0]}`;
  const args = ['-c', SEARCH, 'heeler-search', ownPath, settingsDir, ...made.map((path) => `./${readable(path)}`)];
  return (await execute('/bin/sh', args, { cwd: dir, env: { LC_ALL: 'C' } })).exit === 0;
}
