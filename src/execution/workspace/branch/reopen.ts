import { branchOf } from '../../../core/ids.ts';
import { isKept } from '../../../core/task/leftovers.ts';
import type { Task } from '../../../core/task/task.ts';
import { branchRef } from '../../../platform/git/git.ts';
import { createAfresh } from '../worktree/open.ts';
import type { Worktree } from '../worktree/worktree.ts';
import { showTarget } from './take-in.ts';

/** Makes the worktree again from the saved work, if it went when the task ended or someone has removed it. */
export async function reopenIfGone(task: Task, worktree: Worktree): Promise<void> {
  if (worktree.exists()) return;
  const { id, work, origin } = task;
  const [saved, tip, base] = await worktree.repository.resolve(
    [work?.commit, branchRef(branchOf(id)), origin?.base].map((name) => `${name}^{commit}`),
  );
  const commit = saved ?? tip ?? base;
  if (!commit) throw new Error(`the work of ${id} is no longer in ${worktree.source.gitDir}`);
  await createAfresh(worktree, commit, isKept(task, commit) ? null : commit);
  showTarget(task, worktree, origin?.tip ?? null);
}
