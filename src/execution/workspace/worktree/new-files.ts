import { readlinkSync } from 'node:fs';
import { dirname, isAbsolute, join } from 'node:path';
import type { Git } from '../../../platform/git/git.ts';
import { onDisk, PathSet, prefixesOf, type RawPath } from '../../../platform/git/paths.ts';
import { statOf } from '../../../platform/system/files.ts';
import { changeTime } from '../../../platform/system/walk.ts';
import { Caches } from './caches.ts';
import type { Worktree } from './worktree.ts';

/** Those of these new paths that are work: no artifact, no cache, and no link that leads out of the worktree. */
export async function workAmong(worktree: Worktree, git: Git, paths: RawPath[]): Promise<RawPath[]> {
  const isArtifact = artifactTest(worktree);
  const candidates = paths.filter((path) => !isArtifact(path) && !leadsOutside(worktree.dir, path));
  const caches = new Caches(worktree.dir);
  if (!candidates.some((path) => caches.holding(path))) return candidates;
  // A project may keep its packages in git.
  const tracked = new Set((await git.records(['ls-files', '-z'])).flatMap(prefixesOf));
  return candidates.filter((path) => {
    const cache = caches.holding(path);
    return cache === undefined || (tracked.has(cache) && !cache.endsWith('__pycache__'));
  });
}

function artifactTest({ dir, record: { artifacts } }: Worktree): (path: RawPath) => boolean {
  if (!artifacts) return () => false;
  const [copied, made] = [new PathSet(artifacts.copied), new Set(artifacts.unignored)];
  const isUntouched = (path: RawPath): boolean => {
    const stats = statOf(onDisk(dir, path));
    return !stats || stats.isDirectory() || changeTime(stats) <= artifacts.at;
  };
  return (path) => copied.covers(path) || (made.has(path) && isUntouched(path));
}

export function leadsOutside(dir: string, path: RawPath): boolean {
  if (!statOf(onDisk(dir, path))?.isSymbolicLink()) return false;
  const target = readlinkSync(onDisk(dir, path), 'latin1');
  return isAbsolute(target) || /^\.\.(\/|$)/.test(join(dirname(path), target));
}
