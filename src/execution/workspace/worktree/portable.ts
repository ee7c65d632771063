import { basename, dirname } from 'node:path';
import { type RawPath, readable } from '../../../platform/git/paths.ts';
import { executeSystemTool } from '../../../platform/system/execute.ts';

/** These unpack every package. pnpm, Bun and uv only link them, which is faster than a copy. */
const UNPACKS = /\b(npm|yarn)\b/;
/** Other files, such as Yarn's compressed state, may hold a path that no search finds. */
const PLAIN_INSTALL = /(^|\/)(node_modules\/|\.husky\/.*|package-lock\.json)$/;
const NOT_FOUND = 1;

export function mayBePortable(setup: string | null): boolean {
  return UNPACKS.test(setup ?? '');
}

/** Whether what a set-up has made in `dir` would be the same in another workspace. `settingsDir` has what it wrote for git. */
export async function isPortable(dir: string, made: RawPath[], settingsDir: string): Promise<boolean> {
  if (!made.every((path) => PLAIN_INSTALL.test(path))) return false;
  // A URL writes the rest of the name in another way.
  const ownPath = `${basename(dirname(dir))}/${basename(dir).split('+')[0]}`;
  const paths = [settingsDir, ...made.map((path) => `./${readable(path)}`)];
  const [absoluteLinks, mentions] = await Promise.all([
    executeSystemTool('find', [...paths, '-type', 'l', '-lname', '/*'], dir),
    executeSystemTool('grep', ['-rqF', '--', ownPath, ...paths], dir),
  ]);
  return absoluteLinks.exit === 0 && absoluteLinks.stdout.length === 0 && mentions.exit === NOT_FOUND;
}
