import { appendFileSync } from 'node:fs';
import { inheritance } from '../../../core/hosts/lineage.ts';
import { branchOf } from '../../../core/ids.ts';
import type { Origin, Spec, Task } from '../../../core/task/task.ts';
import { commitOf, originOf } from '../../../core/task/task.ts';
import { branchRef, type Git } from '../../../platform/git/git.ts';
import { commitTree } from '../../../platform/git/history.ts';
import type { Incoming } from '../../../platform/git/merge.ts';
import { commitsToLeaveOut, heldOf, lostFromTarget, trackingRef } from '../../../platform/git/target.ts';
import type { Worktree } from '../worktree/worktree.ts';
import { squashedRef } from './branch.ts';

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
  return { onto: commit, incoming: [{ commit: await withLanded(repository, task, tip), message, without }] };
}

/** A forge's squashed commit does not name the work that it holds. Without this, git would merge that work twice. */
async function withLanded(repository: Git, { pull, spec }: Task, tip: string): Promise<string> {
  const squashed: string[] = [];
  for (const commit of pull?.landed ?? []) if (!(await repository.isAncestor(commit, tip))) squashed.push(commit);
  const message = `Record that ${spec.target} holds the work under this branch`;
  return squashed.length > 0 ? commitTree(repository, `${tip}^{tree}`, [tip, ...squashed], message) : tip;
}

/** The tip of the task's branch on the remote as last fetched, if it may hold commits of others. */
export async function pushedByOthers(repository: Git, task: Task): Promise<string | null> {
  const [tip = null] = await repository.resolve([trackingRef(task.gate.remote, branchOf(task.id))]);
  return tip === task.pushed && !task.sharesBranch ? null : tip;
}

/** Joins the work with what others have pushed. If they have rewritten the branch, only newer work moves over. */
export async function mergeOfPushed(repository: Git, task: Task, commit: string, tip: string): Promise<Merges> {
  const { id, spec, pushed } = task;
  const wasRewritten = pushed && !(await repository.isAncestor(pushed, tip));
  if (wasRewritten && (await repository.isAncestor(pushed, commit)))
    return { onto: tip, incoming: [{ commit, message: spec.title, without: [pushed] }] };
  return {
    onto: commit,
    incoming: [{ commit: tip, message: `Merge what was pushed to ${branchOf(id)}`, without: [] }],
  };
}

/** heeler can neither drop the commits of others, nor carry on one that has been removed from the target. */
export async function refuseToRevive(repository: Git, task: Task, branchTip: string, tip: string): Promise<void> {
  const [lost] = await heldOf(repository, await lostFromTarget(repository, task, tip), branchTip, tip);
  if (!lost) return;
  const branch = `${branchOf(task.id)} on ${task.gate.remote}`;
  throw new Error(
    `${task.spec.target} has lost ${lost.slice(0, 10)}, and ${branch} holds it under commits of others: rebase that branch`,
  );
}

/** Gives a new task the work of those that it follows, and whatever an earlier branch of its name holds. */
export async function mergesOfParents(
  repository: Git,
  task: Task,
  tip: string,
  branchTip: string | null,
): Promise<Merges> {
  const earlier =
    branchTip === null
      ? []
      : [{ id: branchOf(task.id), commit: branchTip, start: await landedPartOf(repository, task, branchTip) }];
  const incoming: Incoming[] = [];
  for (const { id, commit, start } of [...inheritance(task.spec, task.parents), ...earlier]) {
    const without = await commitsToLeaveOut(repository, task, tip, { commit, start, inherited: [commit] });
    incoming.push({ commit, message: `Merge ${id} into ${branchOf(task.id)}`, without, copyOnto: tip });
  }
  return { onto: tip, incoming };
}

/** A branch can outlast its merge. What has landed once must not land again, since the user may have removed it. */
async function landedPartOf(repository: Git, task: Task, branchTip: string): Promise<string | null> {
  const [landed] = await repository.resolve([squashedRef(task.id)]);
  return landed && (await repository.isAncestor(landed, branchTip)) ? landed : null;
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
