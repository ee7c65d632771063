import { randomUUID } from 'node:crypto';
import { copyFileSync, rmSync, utimesSync } from 'node:fs';
import { join } from 'node:path';
import { statOf } from '../system/files.ts';
import type { Home } from '../system/home.ts';
import type { Git } from './git.ts';
import { asRecords, type RawPath } from './paths.ts';
import { adminDirOf } from './repository.ts';

/** A tree of the user's own checkout as it is now. Its index, branches and files are left alone. */
export function snapshotOfCheckout(home: Home, checkout: Git): Promise<string> {
  return treeOfCheckout(home, checkout, (git) => git.attempt(['add', '--all', '--ignore-errors']));
}

/** The tree of a commit, with these paths as they are in the checkout now. */
export function treeWith(home: Home, checkout: Git, commit: string, paths: RawPath[]): Promise<string> {
  return treeOfCheckout(home, checkout, async (git) => {
    await git.run(['read-tree', commit]);
    await updateIndex(git, paths);
  });
}

/** Makes the index say of these paths what the files do. */
export async function updateIndex(git: Git, paths: RawPath[]): Promise<void> {
  if (paths.length > 0)
    await git.run(['update-index', '--add', '--remove', '--replace', '-z', '--stdin'], asRecords(paths));
}

/** Git trusts an entry only if the index is newer than the file, so the copy keeps its time. */
export function copyIndex(from: string, to: string): void {
  const stats = statOf(from);
  if (!stats) return;
  copyFileSync(from, to);
  utimesSync(to, stats.atime, new Date(Math.floor(stats.mtimeMs)));
}

/** Runs `work` with a copy of an index, so that a failure leaves the index itself as it was. Null gives an empty one. */
export async function withIndexCopy<Result>(
  home: Home,
  index: string | null,
  work: (copy: string) => Promise<Result>,
): Promise<Result> {
  const copy = join(home.trash, randomUUID());
  try {
    if (index !== null) copyIndex(index, copy);
    return await work(copy);
  } finally {
    rmSync(copy, { force: true });
  }
}

function treeOfCheckout(home: Home, checkout: Git, fill: (git: Git) => Promise<unknown>): Promise<string> {
  return withIndexCopy(home, join(adminDirOf(checkout.cwd), 'index'), async (copy) => {
    const git = checkout.with({ GIT_INDEX_FILE: copy });
    await fill(git);
    return git.run(['write-tree']);
  });
}
