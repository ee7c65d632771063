import { mkdirSync, renameSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { readJson, writeJson } from '../system/files.ts';
import { PRIVATE_DIRECTORY } from '../system/home.ts';
import { discard } from '../system/trash.ts';
import { entryAt } from '../system/walk.ts';
import { withoutSlash } from './path-set.ts';
import type { Worktree } from './worktree.ts';

function asideList(worktree: Worktree): string {
  return join(worktree.sideDir, 'paths.json');
}

/** Moves files out of the worktree for a while. The list is written first, so that a crash between two moves loses track of none. */
export function setAside(worktree: Worktree, strays: string[]): void {
  if (strays.length === 0) return;
  mkdirSync(worktree.sideDir, PRIVATE_DIRECTORY);
  const earlier = setAsidePaths(worktree);
  writeJson(asideList(worktree), [...earlier, ...strays]);
  for (const [index, path] of strays.entries()) {
    renameSync(join(worktree.dir, withoutSlash(path)), join(worktree.sideDir, String(earlier.length + index)));
  }
}

export function setAsidePaths(worktree: Worktree): string[] {
  return readJson<string[]>(asideList(worktree)) ?? [];
}

/** Brings them back, except where a set-up has since made the same path. */
export function bringBack(worktree: Worktree): void {
  for (const [index, path] of setAsidePaths(worktree).entries()) {
    const [kept, original] = [join(worktree.sideDir, String(index)), join(worktree.dir, withoutSlash(path))];
    if (!entryAt(kept) || entryAt(original)) continue;
    mkdirSync(dirname(original), { recursive: true });
    renameSync(kept, original);
  }
  discard(worktree.home, worktree.sideDir);
}
