import { existsSync } from 'node:fs';
import { branchOf } from '../../../core/ids.ts';
import type { Lease } from '../../../core/pool/state.ts';
import { gitDirOf, worktreeNameOf } from '../../../core/task/task.ts';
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
  const owner = { task: task.id, branch: branchOf(task.id), report };
  return new Worktree(home, worktreeNameOf(task), sourceOf(context), owner, task.lease?.name);
}

export function requireRepository({ source }: Worktree): void {
  if (!existsSync(source.gitDir)) throw new Error(repositoryGone(source.checkout));
}

/** Replaces whatever is there. */
export async function createAfresh(worktree: Worktree, commit: string, branchAt: string | null = null): Promise<void> {
  await removeWorktree(worktree);
  await createWorktree(worktree, commit, branchAt);
}

/** Runs `work` in a worktree that holds nobody's work, and puts that into the pool afterwards. */
export async function withLeasedWorktree<Result>(
  context: WorkspaceContext,
  { name }: Pick<Lease, 'name'>,
  commit: () => Promise<string>,
  work: (worktree: Worktree) => Promise<Result>,
): Promise<Result> {
  const worktree = new Worktree(context.home, name, sourceOf(context), null, name);
  let intoPool = false;
  try {
    requireRepository(worktree);
    await context.once('leased', async () => createAfresh(worktree, await commit()));
    const result = await work(worktree);
    intoPool = true;
    return result;
  } finally {
    await removeWorktree(worktree, { intoPool });
  }
}
