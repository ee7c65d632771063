import { commitsBeyond, takenFrom } from '../../../platform/git/history.ts';
import type { Capture } from '../worktree/capture.ts';
import { keepCommit } from '../worktree/keep.ts';
import type { Worktree } from '../worktree/worktree.ts';
import { type Gathered, transplant } from './transplant.ts';

/** The task's own work among all that was found, wherever the agent has left HEAD. */
export async function ownWork(
  worktree: Worktree,
  capture: Capture,
  targetTip: string | null,
  message: string,
): Promise<Gathered> {
  const { isOnBranch, operation, branchTip } = capture.state;
  const own = (commit: string): Promise<Gathered> => withoutForeign(worktree, capture, commit, targetTip, message);
  if (isOnBranch) return own(capture.commit);
  const onBranch = await own(branchTip ?? worktree.record.head);
  if (operation === 'rebase' || operation === 'bisect') {
    await keepCommit(worktree, capture.commit, `a ${operation} that was left half way`);
    return { ...onBranch, isPartial: true };
  }
  const elsewhere = await own(capture.commit);
  const incoming = { commit: elsewhere.commit, message, without: [] };
  const both = await transplant(worktree, onBranch.commit, incoming, "conflict with the task's branch");
  return { commit: both.commit, isPartial: [onBranch, elsewhere, both].some(({ isPartial }) => isPartial) };
}

/** The newest commits in this history that come from a branch other than the target. */
export async function foreignCommits(
  worktree: Worktree,
  { state, head, commit: found }: Capture,
  commit: string,
  targetTip: string | null,
): Promise<string[]> {
  const { repository, record } = worktree;
  const target = targetTip === null ? [] : [targetTip];
  // heeler's own commit of the files is nobody else's.
  const heads = commit === found ? [head, ...state.merging] : [commit];
  const others = [...worktree.copiedTips(), ...state.fetched, ...target];
  const taken = await takenFrom(repository, heads, [record.head, ...record.merging], others);
  return (await commitsBeyond(repository, taken, target)).size > 0 ? taken : [];
}

async function withoutForeign(
  worktree: Worktree,
  capture: Capture,
  commit: string,
  targetTip: string | null,
  message: string,
): Promise<Gathered> {
  const foreign = await foreignCommits(worktree, capture, commit, targetTip);
  if (foreign.length === 0) return { commit, isPartial: false };
  const { head, merging } = worktree.record;
  const incoming = { commit, message, without: [...foreign, ...merging] };
  const moved = await transplant(worktree, head, incoming, 'rest on another branch');
  await keepCommit(worktree, commit, 'the work together with commits of another branch, which were left out');
  return moved;
}
