import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { SUBMODULE_MODE } from '../../../platform/git/changes.ts';
import type { Git } from '../../../platform/git/git.ts';
import { onDisk, type RawPath } from '../../../platform/git/paths.ts';
import { statOf } from '../../../platform/system/files.ts';
import { readIndex } from './index-entries.ts';
import type { Worktree } from './worktree.ts';

/** What the agent's index says that the files cannot. */
export interface Staged {
  /** New files, of which git may ignore some. */
  added: RawPath[];
  /** Ignored files that are to be tracked no longer. */
  untracked: RawPath[];
  /** Files that are missing only because the checkout was made sparse. */
  skipped: RawPath[];
  /** Submodules that were added or moved, as records for `update-index --index-info`. */
  submodules: string[];
}

export const NOTHING_STAGED: Staged = { added: [], untracked: [], skipped: [], submodules: [] };

export function isIndexAsGiven({ index, gitDir }: Worktree): boolean {
  return existsSync(gitDir.index) && readFileSync(gitDir.index).equals(readFileSync(index));
}

/** The index is read as data. The files' contents always come from the disk. */
export async function readStaged(worktree: Worktree): Promise<Staged> {
  const { git, dir, gitDir } = worktree;
  if (!existsSync(gitDir.index) || isIndexAsGiven(worktree)) return NOTHING_STAGED;
  const [given, theirs] = await Promise.all([
    readIndex(git),
    readIndex(git.with({ GIT_INDEX_FILE: gitDir.index })).catch(() => null),
  ]);
  if (!theirs) return NOTHING_STAGED;

  const isOnDisk = (path: RawPath): boolean => statOf(onDisk(dir, path)) !== undefined;
  const staged: Staged = { added: [], untracked: [], skipped: [], submodules: [] };
  // Without that file, `git add` has only taken a nested repository for a submodule.
  const hasSubmodules = existsSync(join(dir, '.gitmodules'));
  for (const [path, { mode, object, isSkipped }] of theirs) {
    if (mode === SUBMODULE_MODE) {
      if (hasSubmodules && given.get(path)?.object !== object) staged.submodules.push(`${mode} ${object}\t${path}`);
    } else if (!given.has(path) && isOnDisk(path)) staged.added.push(path);
    else if (isSkipped && given.has(path) && !isOnDisk(path)) staged.skipped.push(path);
  }
  if ([...given.keys()].some((path) => !theirs.has(path) && isOnDisk(path)))
    staged.untracked = (await trackedThoughIgnored(git)).filter((path) => !theirs.has(path));
  return staged;
}

function trackedThoughIgnored(git: Git): Promise<RawPath[]> {
  return git.records(['ls-files', '--cached', '--ignored', '--exclude-standard', '-z']);
}
