import { readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { listed } from '../../core/text/format.ts';
import { freeBytes } from '../system/disk.ts';
import { sizeOf, statOf } from '../system/files.ts';
import type { Home } from '../system/home.ts';
import { changesBetween, type RawChange } from './changes.ts';
import type { Git } from './git.ts';
import { updateIndex } from './index-file.ts';
import { asRecords, obstacleTo, onDisk, PathSet, type RawPath, readable } from './paths.ts';
import { adminDirOf, unfinishedOperation } from './repository.ts';
import { treeWith } from './snapshot.ts';
import { readStatus, type StatusEntry } from './status.ts';

const ALL_FILES = ['--untracked-files=all', '--ignored=matching', '--ignore-submodules'];
/** With this much free, the files are not measured. */
const PLENTY_BYTES = 1024 ** 3;
const BLOCK_BYTES = 4096;

/** Why a checkout cannot take the changes that lead to a commit just now, if it cannot. It takes no lock of the user's. */
export async function whatIsInTheWay(
  home: Home,
  checkout: Git,
  to: string,
  changes: RawChange[],
): Promise<string | null> {
  const operation = unfinishedOperation(adminDirOf(checkout.cwd));
  if (operation === 'rebase') return `it is being rebased in ${checkout.cwd}. Finish or abort the rebase.`;
  if (operation) return `a ${operation} is under way in ${checkout.cwd}. Finish or abort it.`;
  const edits = (await editsInTheWay(home, checkout, to, changes)).map(readable);
  if (edits.length > 0)
    return `it would overwrite uncommitted changes in ${checkout.cwd} to ${listed(edits)}. Commit, stash or move them.`;
  return (await hasRoom(checkout, changes)) ? null : `the disk of ${checkout.cwd} is full. Free some space.`;
}

async function editsInTheWay(home: Home, checkout: Git, to: string, changes: RawChange[]): Promise<RawPath[]> {
  const touched = touchedBy(changes, await readStatus(checkout, ALL_FILES), checkout.cwd);
  if (touched.length === 0) return [];

  // A file that is already as the merge would leave it is what an interrupted merge leaves, and nothing to lose.
  const files = touched.map(({ path }) => path).filter((path) => !path.endsWith('/'));
  const differences = await changesBetween(checkout, await treeWith(home, checkout, to, files), to);
  const differing = new Set(differences.map(({ path }) => path));
  const inTheWay = touched.filter(
    ({ path, isStaged, isUnstaged }) => differing.has(path) || (isStaged && isUnstaged) || path.endsWith('/'),
  );
  if (inTheWay.length === 0) await updateIndex(checkout, files).catch(() => {});
  return inTheWay.map(({ path }) => path);
}

/** The entries at or below a changed path, and what stands in the place of a new file or of one of its folders. */
function touchedBy(changes: RawChange[], entries: StatusEntry[], dir: string): StatusEntry[] {
  const changed = new PathSet(changes.map(({ path }) => path));
  const untracked = new PathSet(entries.filter(({ isTracked }) => !isTracked).map(({ path }) => path));
  const obstacles = changes
    .filter(({ path, isNew }) => isNew && untracked.covers(path))
    .flatMap(({ path }) => obstacleTo(dir, path) ?? [])
    .map((path): StatusEntry => ({ path, isTracked: false, isUnstaged: true, isStaged: false }));
  const all = [...obstacles, ...entries.filter(({ path }) => changed.covers(path))];
  return [...new Map(all.map((entry) => [entry.path, entry])).values()];
}

async function hasRoom(checkout: Git, changes: RawChange[]): Promise<boolean> {
  const free = freeBytes(checkout.cwd);
  if (free > PLENTY_BYTES) return true;
  const blobs = changes.flatMap(({ after }) => (after ? `${after}\n` : []));
  const sizes = await checkout.lines(['cat-file', '--batch-check=%(objectsize)'], blobs.join(''));
  const index = sizeOf(join(adminDirOf(checkout.cwd), 'index'));
  return free > sizes.reduce((sum, size) => sum + (Number(size) || 0) + BLOCK_BYTES, index + 16 * BLOCK_BYTES);
}

/** After git has failed in the middle of writing files, puts back those that it had reached. */
export async function undoPartialCheckout(checkout: Git, from: string, to: string): Promise<void> {
  const differing = new PathSet((await readStatus(checkout, ALL_FILES)).map(({ path }) => path));
  const reached: RawChange[] = [];
  for (const change of await changesBetween(checkout, from, to))
    if (differing.covers(change.path) && (await holdsNothingElse(checkout, change))) reached.push(change);
  for (const { path } of reached) if (statOf(onDisk(checkout.cwd, path))) rmSync(onDisk(checkout.cwd, path));
  const old = reached.filter(({ isNew }) => !isNew).map(({ path }) => path);
  await checkout.run(['checkout-index', '-z', '--stdin'], asRecords(old));
}

/** Whether the file is gone, or holds the start of its new version. A person's edit does neither. */
async function holdsNothingElse(checkout: Git, { path, after }: RawChange): Promise<boolean> {
  const file = onDisk(checkout.cwd, path);
  const stats = statOf(file);
  if (!stats?.isFile() || !after) return !stats;
  const written = readFileSync(file);
  const { stdout } = await checkout.attempt(['cat-file', '--filters', `--path=${readable(path)}`, after]);
  return stdout.subarray(0, written.length).equals(written);
}
