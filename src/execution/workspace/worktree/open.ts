import { existsSync } from 'node:fs';
import { branchOf } from '../../../core/ids.ts';
import { gitDirOf } from '../../../core/task/task.ts';
import { repositoryGone } from '../../../platform/git/repository.ts';
import type { WorkspaceContext } from '../workspace.ts';
import { createWorktree } from './create.ts';
import { removeWorktree } from './remove.ts';
import { type Source, Worktree } from './worktree.ts';

function sourceOf({ task, callerEnv }: WorkspaceContext): Source {
  return { gitDir: gitDirOf(task), checkout: task.spec.checkout, env: callerEnv };
}

export function taskWorktree(context: WorkspaceContext): Worktree {
  const { home, task, report } = context;
  return new Worktree(home, task.id, sourceOf(context), { task: task.id, branch: branchOf(task.id), report });
}

export function scratchWorktree(context: WorkspaceContext, name: string): Worktree {
  return new Worktree(context.home, name, sourceOf(context), null);
}

export function requireRepository({ source }: Worktree): void {
  if (!existsSync(source.gitDir)) throw new Error(repositoryGone(source.checkout));
}

/** Replaces whatever is there. */
export async function createAfresh(worktree: Worktree, commit: string, branchAt: string | null = null): Promise<void> {
  await removeWorktree(worktree);
  await createWorktree(worktree, commit, branchAt);
}

/** Runs `work` in a throw-away worktree. `step` names it within its job. */
export async function withScratchWorktree<Result>(
  context: WorkspaceContext,
  step: string,
  commit: () => Promise<string>,
  work: (worktree: Worktree) => Promise<Result>,
): Promise<Result> {
  const worktree = scratchWorktree(context, `${context.id}+${step}`);
  try {
    await context.once(`${step}-worktree`, async () => createAfresh(worktree, await commit()));
    return await work(worktree);
  } finally {
    await removeWorktree(worktree);
  }
}
