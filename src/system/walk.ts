import { lstatSync } from 'node:fs';
import { readdir } from 'node:fs/promises';
import { basename, join } from 'node:path';

export interface Entry {
  path: string;
  isDirectory: boolean;
  changedAt: number;
}

/** When a file was last written or put there. A new hard link to it, as pnpm makes, is no change. */
export function entryAt(path: string): Entry | null {
  const stats = lstatSync(path, { throwIfNoEntry: false });
  if (!stats) return null;
  const changedAt = Math.min(stats.ctimeMs, Math.max(stats.mtimeMs, stats.birthtimeMs));
  return { path, isDirectory: stats.isDirectory(), changedAt };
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
