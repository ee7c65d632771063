import { existsSync, renameSync } from 'node:fs';
import { join } from 'node:path';
import { keptRef, keptRefs } from '../../../core/task/leftovers.ts';
import { commitsBeyond } from '../../../platform/git/history.ts';
import { copyLfsFiles, lfsFilesOnlyIn } from '../../../platform/git/lfs.ts';
import { onDisk, PathSet, type RawPath, readable, toRaw, withoutSlash } from '../../../platform/git/paths.ts';
import { statOf } from '../../../platform/system/files.ts';
import { discard } from '../../../platform/system/trash.ts';
import { walk } from '../../../platform/system/walk.ts';
import { Caches, isOutputFolder } from './caches.ts';
import type { Worktree } from './worktree.ts';

// Before anything leaves a task's worktree, it is kept or named here, and the task has stored the news.

export async function keepCommit(worktree: Worktree, commit: string, what: string): Promise<void> {
  const { owner, repository } = worktree;
  if (!owner) return;
  await keepLfsFiles(worktree, commit);
  const place = keptRef(owner.task, commit);
  await owner.report({ kept: [{ what, place }], dropped: [] });
  await repository.run(['update-ref', place, commit]);
}

/** `git lfs prune` spares only the files of branches, tags and stashes. */
async function keepLfsFiles(worktree: Worktree, commit: string): Promise<void> {
  const { repository, source, sideDir, home } = worktree;
  const oids = await lfsFilesOnlyIn(repository, source.gitDir, commit);
  if (oids.length === 0) return;
  const folder = join(sideDir, 'lfs-files');
  discard(home, folder);
  await copyLfsFiles(source.gitDir, folder, oids);
  await keepFolder(
    worktree,
    folder,
    `the Git LFS files of ${commit.slice(0, 12)}, to be copied into .git after a prune`,
  );
}

/** Keeps each of these commits, with its description, unless one of `saved` or of the kept commits holds it. */
export async function keepUnsaved(worktree: Worktree, commits: Map<string, string>, saved: string[]): Promise<void> {
  const { owner, repository } = worktree;
  if (!owner || [...commits.keys()].every((commit) => saved.includes(commit))) return;
  const known = [...saved, ...worktree.copiedTips()];
  const knownTips = new Set(known);
  const candidates = [...commits].filter(([commit]) => !knownTips.has(commit));
  if (candidates.length === 0) return;
  known.push(...(await repository.lines(['for-each-ref', '--format=%(objectname)', keptRefs(owner.task)])));
  for (const [commit, what] of candidates) {
    if ((await commitsBeyond(repository, [commit], known)).size === 0) continue;
    await keepCommit(worktree, commit, what);
    known.push(commit);
  }
}

/** Moves a folder, whose contents no commit can hold, out of the way for good. */
export async function keepFolder({ owner, home }: Worktree, folder: string, what: string): Promise<void> {
  if (!owner) return discard(home, folder);
  let number = 1;
  while (existsSync(join(home.worktrees, `${owner.task}+kept-${number}`))) number++;
  const place = join(home.worktrees, `${owner.task}+kept-${number}`);
  await owner.report({ kept: [{ what, place }], dropped: [] });
  renameSync(folder, place);
}

/** Deletes untracked paths that are no work. It first names those that someone may miss. */
export async function dropUntracked(worktree: Worktree, paths: RawPath[]): Promise<void> {
  await nameUntracked(worktree, paths);
  for (const path of paths) discard(worktree.home, onDisk(worktree.dir, path));
}

export async function nameUntracked(worktree: Worktree, paths: RawPath[]): Promise<void> {
  const { owner, dir } = worktree;
  if (!owner || paths.length === 0) return;
  const { provided = [], at = 0 } = worktree.record.artifacts ?? {};
  const [artifacts, caches] = [new PathSet(provided), new Caches(dir)];
  const dropped: string[] = [];
  for (const path of paths) {
    const madeAt = isOutputFolder(path) ? Math.max(at, worktree.record.cleanedAt ?? 0) : at;
    const since = artifacts.covers(path) ? madeAt : 0;
    if (await holdsNewFile(dir, path, since, caches)) dropped.push(readable(path));
  }
  if (dropped.length > 0) await owner.report({ kept: [], dropped });
}

async function holdsNewFile(dir: string, path: RawPath, since: number, caches: Caches): Promise<boolean> {
  if (caches.holding(path) || !statOf(onDisk(dir, path))) return false;
  if (since === 0 && !path.endsWith('/')) return true;
  const isCache = (file: string): boolean => caches.holding(toRaw(file.slice(dir.length + 1))) !== undefined;
  for await (const entry of walk(join(dir, readable(withoutSlash(path))), /^(node_modules|\.venv|__pycache__)$/)) {
    if (!entry.isDirectory && entry.changedAt > since && !isCache(entry.path)) return true;
  }
  return false;
}
