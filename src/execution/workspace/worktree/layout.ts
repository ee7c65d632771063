import { join } from 'node:path';
import { foldersIn } from '../../../platform/system/files.ts';
import type { Home } from '../../../platform/system/home.ts';

// A worktree's files lie in `worktrees/NAME`, and what is heeler's in its side directory, `worktrees/.NAME`.
// A workspace in the pool is such a side directory with the files inside it, so one rename moves all of it.

export interface Folders {
  dir: string;
  sideDir: string;
}

export function foldersOfWorktree({ worktrees }: Home, name: string): Folders {
  return { dir: join(worktrees, name), sideDir: join(worktrees, `.${name}`) };
}

export function foldersInPool({ pool }: Home, name: string): Folders {
  return { dir: join(pool, name, 'opening'), sideDir: join(pool, name) };
}

/** Those in the pool come first. */
export function foldersOfAllWorkspaces(home: Home): Folders[] {
  return [
    ...foldersIn(home.pool).map((name) => foldersInPool(home, name)),
    ...foldersIn(home.worktrees).map((name) => foldersOfWorktree(home, name)),
  ];
}

export function recordFileIn({ sideDir }: Pick<Folders, 'sideDir'>): string {
  return join(sideDir, 'record.json');
}
