import { existsSync } from 'node:fs';
import { branchOf } from '../../core/ids.ts';
import { branchRef, type Git } from '../../git/git.ts';
import { keepCommit } from '../worktree/keep.ts';
import type { Worktree } from '../worktree/worktree.ts';

/** A task's branch in the user's repository. */
export interface Branch {
  name: string;
  tip: string | null;
  /** The user's checkout that has it. heeler then leaves it where it is. */
  checkedOutIn: string | null;
}

export async function readBranch(repository: Git, task: string): Promise<Branch> {
  const name = branchOf(task);
  const line = await repository.run(['for-each-ref', '--format=%(objectname) %(worktreepath)', branchRef(name)]);
  const [, tip = null, dir = ''] = /^(\w+) (.*)$/s.exec(line) ?? [];
  return { name, tip, checkedOutIn: dir && existsSync(dir) ? dir : null };
}

/** Puts the worktree's head on the branch. It fails if the branch has moved since it was read. */
export async function moveBranch(worktree: Worktree, { name, tip, checkedOutIn }: Branch): Promise<void> {
  const { head, branchAt } = worktree.record;
  const isHeld = checkedOutIn !== null && tip !== head;
  if (isHeld) await keepCommit(worktree, head, `the work, because ${name} is checked out in ${checkedOutIn}`);
  else if (tip !== head)
    await worktree.repository.run(['update-ref', '-m', 'heeler', branchRef(name), head, tip ?? '']);
  const seen = isHeld ? tip : head;
  if (seen !== branchAt) worktree.update({ branchAt: seen });
}

/** Deletes a task's branch, unless it has moved on from that commit or someone has it checked out. */
export async function dropBranch(repository: Git, task: string, commit: string): Promise<boolean> {
  const { name, tip, checkedOutIn } = await readBranch(repository, task);
  if (tip !== commit || checkedOutIn) return false;
  return (await repository.attempt(['update-ref', '-d', branchRef(name), commit])).exit === 0;
}
