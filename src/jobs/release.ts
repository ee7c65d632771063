import { branchOf } from '../core/ids.ts';
import type { ResultOf } from '../core/jobs.ts';
import { mergedCommit } from '../core/task/task.ts';
import { branchRef, type Git } from '../git/git.ts';
import { whereCheckedOut } from '../git/repository.ts';
import type { Scope } from './scope.ts';

/** Removes the task's worktree, whose work is committed, and its branch if that has been merged. */
export async function release(scope: Scope): Promise<ResultOf<'released'>> {
  const { id, work, worktree: held } = scope.task;
  const worktree = scope.worktree();
  await worktree.remove();
  // While the task's own worktree had the branch, no other checkout could.
  if (mergedCommit(scope.task) && work?.commit) await dropBranch(worktree.repository, id, work.commit, held === null);
  return { kind: 'released' };
}

/** Deletes a task's branch, unless it has moved on from the merged commit or someone has it checked out. */
export async function dropBranch(
  repository: Git,
  task: string,
  commit: string,
  mayBeCheckedOut: boolean,
): Promise<boolean> {
  const ref = branchRef(branchOf(task));
  if (mayBeCheckedOut && (await whereCheckedOut(repository, ref))) return false;
  return (await repository.attempt(['update-ref', '-d', ref, commit])).exit === 0;
}
