import { randomUUID } from 'node:crypto';
import { constants, copyFileSync, rmSync, utimesSync } from 'node:fs';
import { join } from 'node:path';
import { statOf } from '../system/files.ts';
import type { Home } from '../system/home.ts';
import type { Git } from './git.ts';
import { asRecords, type RawPath } from './paths.ts';

/** Makes the index say of these paths what the files do. */
export async function updateIndex(git: Git, paths: RawPath[]): Promise<void> {
  if (paths.length > 0)
    await git.run(['update-index', '--add', '--remove', '--replace', '-z', '--stdin'], asRecords(paths));
}

/** Git trusts an entry only if the index is newer than the file, so the copy keeps its time. `to` must not exist. */
export function copyIndex(from: string, to: string): void {
  const stats = statOf(from);
  if (!stats) return;
  // Without this flag the new file is truncated first, and ext4 then writes it to the disk at once.
  copyFileSync(from, to, constants.COPYFILE_EXCL);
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

/** Each entry reads `MODE OBJECT\tPATH`, perhaps with a stage after the object. Mode 0 removes the path. */
export async function setIndexEntries(git: Git, entries: string[]): Promise<void> {
  if (entries.length > 0) await git.run(['update-index', '-z', '--index-info'], asRecords(entries));
}

export async function removeFromIndex(git: Git, paths: RawPath[]): Promise<void> {
  if (paths.length > 0) await git.run(['update-index', '--force-remove', '-z', '--stdin'], asRecords(paths));
}

/** Returns `tree` as `edit` changes it in an index of its own. */
export function editTree(
  home: Home,
  repository: Git,
  tree: string,
  edit: (index: Git) => Promise<void>,
): Promise<string> {
  return withIndexCopy(home, null, async (file) => {
    const index = repository.with({ GIT_INDEX_FILE: file }, { 'core.sparseCheckout': false });
    await index.run(['read-tree', tree]);
    await edit(index);
    return index.run(['write-tree']);
  });
}
