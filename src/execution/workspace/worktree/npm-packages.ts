import { readdirSync } from 'node:fs';
import { dirname } from 'node:path';
import { onDisk, type RawPath, toRaw } from '../../../platform/git/paths.ts';
import { statOf } from '../../../platform/system/files.ts';
import { survey } from './footprint.ts';
import { isManifest, readsSince } from './setup-reads.ts';
import type { Reads, Worktree } from './worktree.ts';

// A set-up that builds the project must run for each commit, but its packages need not be installed again.
// npm writes this file when they are in place, and only then runs the project's own scripts.
const STAMP = '.package-lock.json';

const PACKAGES = /(^|\/)node_modules\/$/;
const LOCK_FILE = /(^|\/)package-lock\.json$/;
const TARBALL = /\.(tgz|tar\.gz)$/;

export interface Packages {
  provided: RawPath[];
  /** What was read in order to install them. */
  reads: Reads;
  /** When the last of them was in place. */
  at: number;
}

/** What npm has installed, if it was all that the set-up had made by then, and the rest of the set-up left it alone. */
export async function packagesAmong(
  worktree: Worktree,
  made: RawPath[],
  watchedFrom: number,
): Promise<Packages | null> {
  const stat = (path: RawPath): ReturnType<typeof statOf> => statOf(onDisk(worktree.dir, path));
  const folders = made.filter((path) => PACKAGES.test(path));
  const at = Math.max(0, ...folders.map((folder) => stat(folder + STAMP)?.ctimeMs ?? 0));
  const provided = [...folders, ...made.filter((path) => LOCK_FILE.test(path))];
  const isLater = (path: RawPath): boolean => (stat(path)?.birthtimeMs ?? 0) >= at;
  if (at <= watchedFrom || !made.every((path) => provided.includes(path) || isLater(path))) return null;

  const reads = await readsSince(worktree, watchedFrom, at);
  if (!reads?.files.every((path) => isManifest(path) || TARBALL.test(path))) return null;
  const entries = folders.flatMap((folder) =>
    readdirSync(onDisk(worktree.dir, folder)).flatMap((name) => (name === STAMP ? [] : folder + toRaw(name))),
  );
  // A script may add a folder, as husky may. That is deleted before the packages are used again.
  const { changedAt, changedFolders, newFolders } = await survey(worktree.dir, entries, at, true);
  const parents = new Set(newFolders.map((folder) => dirname(folder)));
  return changedAt < at && changedFolders.every((folder) => parents.has(folder)) ? { provided, reads, at } : null;
}
