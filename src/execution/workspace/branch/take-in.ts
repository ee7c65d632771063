import { appendFileSync } from 'node:fs';
import { inheritance } from '../../../core/hosts/lineage.ts';
import { branchOf } from '../../../core/ids.ts';
import type { Origin, Spec, Task } from '../../../core/task/task.ts';
import { commitOf, originOf } from '../../../core/task/task.ts';
import { branchRef, type Git } from '../../../platform/git/git.ts';
import type { Incoming } from '../../../platform/git/merge.ts';
import { commitsToLeaveOut } from '../../../platform/git/target.ts';
import type { Worktree } from '../worktree/worktree.ts';

/** A task's work, and where it began. */
export interface Placed {
  commit: string;
  origin: Origin;
}

/** Merges that are still to be made. */
export interface Merges {
  onto: string;
  incoming: Incoming[];
}

/** The commits under a task's work that must not come to the target's tip with it. */
export function removedUnder(repository: Git, task: Task, { commit, origin }: Placed, tip: string): Promise<string[]> {
  const inherited = inheritance(task.spec, task.parents).map((parent) => parent.commit);
  return commitsToLeaveOut(repository, task, tip, { commit, start: origin.tip, inherited });
}

export function placeOf(task: Task): Placed {
  return { commit: commitOf(task), origin: originOf(task) };
}

/** Brings the work up to date with the target. If the user has rewritten that, only the work's own changes move over. */
export async function mergeOfTarget(repository: Git, task: Task, placed: Placed, tip: string): Promise<Merges> {
  const { commit } = placed;
  const without = await removedUnder(repository, task, placed, tip);
  if (without.length > 0) return { onto: tip, incoming: [{ commit, message: task.spec.title, without }] };
  const message = `Merge ${task.spec.target} into ${branchOf(task.id)}`;
  return { onto: commit, incoming: [{ commit: tip, message, without }] };
}

/** Gives a new task the work of those that it follows, and whatever an earlier branch of its name holds. */
export async function mergesOfParents(
  repository: Git,
  task: Task,
  tip: string,
  branchTip: string | null,
): Promise<Merges> {
  const earlier = branchTip === null ? [] : [{ id: branchOf(task.id), commit: branchTip, start: null }];
  const incoming: Incoming[] = [];
  for (const { id, commit, start } of [...inheritance(task.spec, task.parents), ...earlier]) {
    const without = await commitsToLeaveOut(repository, task, tip, { commit, start, inherited: [commit] });
    incoming.push({ commit, message: `Merge ${id} into ${branchOf(task.id)}`, without, copyOnto: tip });
  }
  return { onto: tip, incoming };
}

/** A commit that leads back from `to` to the files of `from`, brought to the tip by itself. */
export async function mergeOfRevert(
  { merger }: Worktree,
  { from, to, message }: NonNullable<Spec['reverts']>,
  tip: string,
): Promise<Merges> {
  return {
    onto: tip,
    incoming: [{ commit: await merger.commit(`${from}^{tree}`, [to], message), message, without: [to] }],
  };
}

/** Sets the worktree's own copy of the target, so that `git diff main` there shows the task's work. */
export function showTarget({ spec }: Task, worktree: Worktree, tip: string | null): void {
  if (spec.target === null || tip === null) return;
  appendFileSync(worktree.copiedTipsFile, `${tip}\n`);
  worktree.gitDir.write(branchRef(spec.target), tip);
}
