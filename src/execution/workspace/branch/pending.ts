import { isEscalated, jobOf } from '../../../core/task/phase.ts';
import { originOf } from '../../../core/task/task.ts';
import { commitTree } from '../../../platform/git/history.ts';
import { withIndexCopy } from '../../../platform/git/index-file.ts';
import type { WorkspaceContext } from '../workspace.ts';
import { takeSnapshot } from '../worktree/snapshot.ts';
import type { Worktree } from '../worktree/worktree.ts';
import { readBranches } from './branch.ts';

/**
 * The arguments for `git diff` that give the task's work as it would be saved now. An agent at work may have changed
 * the worktree. While the task is escalated, a person may have changed it, or committed on the branch.
 */
export async function pendingRange({ task, home }: WorkspaceContext, worktree: Worktree): Promise<string[]> {
  const { base } = originOf(task);
  const awaitsPerson = isEscalated(task) && task.worktree !== null && task.work !== null;
  if (!(awaitsPerson || jobOf(task)?.kind === 'work') || !worktree.exists())
    return [`${base}...${task.work?.commit ?? base}`];
  const { head, branchAt } = worktree.record;
  const { tree } = await withIndexCopy(home, worktree.index, (index) => takeSnapshot(worktree, index, 'all files'));
  const tip = awaitsPerson ? (await readBranches(worktree.repository, task)).branch.tip : null;
  if (tip === null || tip === branchAt || tip === head) return [base, tree ?? head];
  if (tree === null) return [base, tip];
  const edits = await commitTree(worktree.repository, tree, [head], 'For a diff');
  const joined = await worktree.merger.merge(tip, { commit: edits, message: 'For a diff', without: [] });
  return [base, joined.conflict ? tip : joined.commit];
}
