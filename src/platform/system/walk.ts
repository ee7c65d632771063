import type { Stats } from 'node:fs';
import { readdir } from 'node:fs/promises';
import { basename, join } from 'node:path';
import { statOf } from './files.ts';

export interface Entry {
  path: string;
  isDirectory: boolean;
  changedAt: number;
}

/** When a file was last written or put there. A new hard link to it, as pnpm makes, is no change. */
export function changeTime({ ctimeMs, mtimeMs, birthtimeMs }: Stats): number {
  return Math.min(ctimeMs, Math.max(mtimeMs, birthtimeMs));
}

function entryAt(path: string): Entry | null {
  const stats = statOf(path);
  return stats ? { path, isDirectory: stats.isDirectory(), changedAt: changeTime(stats) } : null;
}

/** Yields `root` and all below it, breadth first, following no link. What vanishes or cannot be read is passed over. */
export async function* walk(root: string, skippedNames: RegExp): AsyncGenerator<Entry> {
  const paths = [root];
  for (const path of paths) {
    const entry = path !== root && skippedNames.test(basename(path)) ? null : entryAt(path);
    if (entry) yield entry;
    if (!entry?.isDirectory) continue;
    for (const name of await readdir(path).catch(() => [])) paths.push(join(path, name));
  }
}
