import { appendFileSync, cpSync, existsSync, mkdirSync, renameSync } from 'node:fs';
import { join } from 'node:path';
import { PRIVATE_DIRECTORY } from '../../../platform/system/home.ts';
import { allToTheEnd } from '../../../platform/system/promises.ts';
import { diskSettings } from './disk-settings.ts';
import { readTemplate, writeGitDir } from './git-dir-template.ts';
import { takeFromPool } from './pool.ts';
import { updateSubmodules } from './submodules.ts';
import type { Worktree } from './worktree.ts';

/** Call it where there is no worktree. Its directory appears only when it is complete. */
export async function createWorktree(worktree: Worktree, commit: string, branchAt: string | null): Promise<void> {
  // The user may have deleted it.
  mkdirSync(worktree.home.worktrees, PRIVATE_DIRECTORY);
  const opening = worktree.movedAside('opening');
  const { artifacts = null, bytes } = (await takeFromPool(opening, commit)) ?? {};
  mkdirSync(worktree.sideDir, PRIVATE_DIRECTORY);
  mkdirSync(opening.dir, { recursive: true });
  await allToTheEnd([opening.git.run(['read-tree', '--reset', '-u', commit]), makeGitDir(opening)]);
  opening.gitDir.reset(commit, opening.index);
  await updateSubmodules(opening);
  worktree.write({ head: commit, isSwitching: false, merging: [], conflicts: [], branchAt, artifacts, bytes });
  renameSync(opening.dir, worktree.dir);
}

/** Makes all of the private git directory but its HEAD and index. */
export async function makeGitDir(worktree: Worktree, path = worktree.gitDir.path): Promise<void> {
  const { repository, source, home } = worktree;
  const template = await readTemplate(repository, source.gitDir, ['refs/heads', 'refs/remotes', 'refs/tags']);
  writeGitDir(path, template, diskSettings(home));
  const keys = join(worktree.unlockedGitDir, 'git-crypt');
  if (existsSync(keys)) cpSync(keys, join(path, 'git-crypt'), { recursive: true, dereference: true });
  appendFileSync(worktree.copiedTipsFile, template.refs.map(({ commit }) => `${commit}\n`).join(''));
}
