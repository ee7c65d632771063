import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { setImmediate as nextTurn } from 'node:timers/promises';
import { type RawPath, readable, withoutSlash } from '../../../platform/git/paths.ts';
import { statOf } from '../../../platform/system/files.ts';
import { changeTime } from '../../../platform/system/walk.ts';
import type { Footprint } from './worktree.ts';

/** Tools keep their results in these, and a fresh clone has none. */
const TOOL_CACHE = /^(\.cache|\.vite(-temp|st)?|\.tmp)$/;
const FILES_PER_TURN = 2_000;

export interface Survey extends Footprint {
  /** When the newest file was changed. */
  changedAt: number;
  /** The folders that have gained or lost an entry since the time given. */
  changedFolders: string[];
  /** The caches of tools, or else all the folders, that have appeared since then. They are not counted. */
  newFolders: string[];
}

/** Looks at every file under these paths. Python checks its own compiled files against their sources, so they are passed over. */
export async function survey(
  dir: string,
  paths: RawPath[],
  since = Infinity,
  allowsAnyNewFolder = false,
): Promise<Survey> {
  const found: Survey = { files: 0, bytes: 0, changedAt: 0, changedFolders: [], newFolders: [] };
  const pending = paths.map((path) => join(dir, readable(withoutSlash(path))));
  for (let path = pending.pop(); path !== undefined; path = pending.pop()) {
    const stats = statOf(path);
    const name = path.slice(path.lastIndexOf('/') + 1);
    if (!stats || name === '__pycache__') continue;
    if (!stats.isDirectory()) {
      found.bytes += stats.size;
      // A file with one name changes its ctime only when it is changed itself, as by chmod or a rename.
      found.changedAt = Math.max(found.changedAt, stats.nlink === 1 ? stats.ctimeMs : changeTime(stats));
      if (++found.files % FILES_PER_TURN === 0) await nextTurn();
    } else if ((allowsAnyNewFolder || TOOL_CACHE.test(name)) && stats.birthtimeMs > since) found.newFolders.push(path);
    else {
      if (stats.ctimeMs >= since) found.changedFolders.push(path);
      for (const entry of readdirSync(path)) pending.push(`${path}/${entry}`);
    }
  }
  return found;
}
