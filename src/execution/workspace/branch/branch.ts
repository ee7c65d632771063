import { existsSync } from 'node:fs';
import { branchOf } from '../../../core/ids.ts';
import type { Task } from '../../../core/task/task.ts';
import { branchRef, type Git } from '../../../platform/git/git.ts';
import { targetRef } from '../../../platform/git/target.ts';
import { keepCommit } from '../worktree/keep.ts';
import type { Worktree } from '../worktree/worktree.ts';

/** A task's branch in the user's repository. */
export interface Branch {
  name: string;
  tip: string | null;
  /** The user's checkout that has it. heeler then leaves it where it is. */
  checkedOutIn: string | null;
}

/** Holds the commits of a task that has landed as one, until heeler forgets the task. */
export function squashedRef(task: string): string {
  return `refs/heeler/squashed/${task}`;
}

/** A task's branch and the tip of its target, read with one process. */
export interface Branches {
  branch: Branch;
  targetTip: string | null;
}

export async function readBranches(repository: Git, task: Task): Promise<Branches> {
  const name = branchOf(task.id);
  const [own, target] = [branchRef(name), targetRef(task)];
  const format = '--format=%(refname) %(objectname) %(worktreepath)';
  const lines = await repository.lines(['for-each-ref', format, own, target]);
  const fieldsOf = (ref: string): string[] => lines.find((line) => line.startsWith(`${ref} `))?.split(' ') ?? [];
  const [, tip = null, ...words] = fieldsOf(own);
  const dir = words.join(' ');
  return {
    branch: { name, tip, checkedOutIn: dir && existsSync(dir) ? dir : null },
    targetTip: task.spec.target === null ? target : (fieldsOf(target)[1] ?? null),
  };
}

/** Puts the worktree's head on the branch. */
export async function moveBranch(worktree: Worktree, branch: Branch): Promise<void> {
  const branchAt = await putOnBranch(worktree, branch, worktree.record.head);
  if (branchAt !== worktree.record.branchAt) worktree.update({ branchAt });
}

/** Returns where the branch is then. It fails if the branch has moved since it was read. */
export async function putOnBranch(
  worktree: Worktree,
  { name, tip, checkedOutIn }: Branch,
  commit: string,
): Promise<string | null> {
  if (tip === commit) return tip;
  if (checkedOutIn !== null) {
    await keepCommit(worktree, commit, `the work, because ${name} is checked out in ${checkedOutIn}`);
    return tip;
  }
  await worktree.repository.run(['update-ref', '-m', 'heeler', branchRef(name), commit, tip ?? '']);
  return commit;
}

/** Deletes a branch, unless it has moved on from that commit or someone has it checked out. */
export async function dropBranch(
  repository: Git,
  { name, tip, checkedOutIn }: Branch,
  commit: string,
): Promise<boolean> {
  if (tip !== commit || checkedOutIn) return false;
  return (await repository.attempt(['update-ref', '-d', branchRef(name), commit])).exit === 0;
}
