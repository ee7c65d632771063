import { mkdirSync, renameSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { obstacleTo, onDisk, type RawPath, readable } from '../../../platform/git/paths.ts';
import { readJson, statOf, writeJson } from '../../../platform/system/files.ts';
import { PRIVATE_DIRECTORY } from '../../../platform/system/home.ts';
import { discard } from '../../../platform/system/trash.ts';
import { Caches } from './caches.ts';
import type { Worktree } from './worktree.ts';

export function asideDir(worktree: Worktree): string {
  return join(worktree.sideDir, 'aside');
}

/** Moves files out of the worktree for a while. The list is written first, so that a crash loses track of none. */
export function setAside(worktree: Worktree, paths: RawPath[]): void {
  if (paths.length === 0) return;
  const [dir, earlier] = [asideDir(worktree), setAsidePaths(worktree)];
  mkdirSync(dir, PRIVATE_DIRECTORY);
  writeJson(join(dir, 'paths.json'), [...earlier, ...paths]);
  for (const [index, path] of paths.entries())
    renameSync(onDisk(worktree.dir, path), join(dir, String(earlier.length + index)));
}

export function setAsidePaths(worktree: Worktree): RawPath[] {
  return readJson<RawPath[]>(join(asideDir(worktree), 'paths.json')) ?? [];
}

/** Brings them back. One whose place a set-up or a merge has taken is named, and goes. */
export async function bringBack(worktree: Worktree): Promise<void> {
  const { dir, owner, home } = worktree;
  const caches = new Caches(dir);
  const dropped: string[] = [];
  for (const [index, path] of setAsidePaths(worktree).entries()) {
    const aside = join(asideDir(worktree), String(index));
    if (!statOf(aside)) continue;
    if (obstacleTo(dir, path) === undefined) {
      mkdirSync(onDisk(dir, dirname(path)), { recursive: true });
      renameSync(aside, onDisk(dir, path));
    } else if (!caches.holding(path)) dropped.push(readable(path));
  }
  if (dropped.length > 0) await owner?.report({ kept: [], dropped });
  discard(home, asideDir(worktree));
}
