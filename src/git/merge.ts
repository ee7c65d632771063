import { type Git, gitFailure } from './git.ts';

/** Work to be brought onto HEAD. */
export interface Incoming {
  commit: string;
  message: string;
  /**
   * Set when the work began on a commit that has since been taken off the target. Only what came after that commit
   * is then brought over, so that nothing which the user has removed comes back.
   */
  after?: string;
}

/** If there are conflicts it returns their files, and leaves them in the worktree. */
export async function merge(committer: Git, { commit, message, after }: Incoming): Promise<string[]> {
  const squashed = after && (await committer.run(['commit-tree', '-p', after, '-m', message, `${commit}^{tree}`]));
  const args = squashed
    ? ['cherry-pick', '--allow-empty', '--keep-redundant-commits', squashed]
    : ['merge', '--quiet', '--ff', '--commit', '--no-squash', '--no-edit', '--no-log', `--message=${message}`, commit];
  const execution = await committer.attempt(args);
  if (execution.exit === 0) return [];
  const conflicts = await committer.list(['diff', '--name-only', '--diff-filter=U', '-z']);
  if (conflicts.length === 0) throw gitFailure(args, execution);
  return conflicts;
}

/** If there are conflicts it returns their files, and HEAD is as it was. */
export async function mergeCleanly(committer: Git, incoming: Incoming): Promise<string[]> {
  const conflicts = await merge(committer, incoming);
  if (conflicts.length > 0) await resetTo(committer, 'HEAD');
  return conflicts;
}

/** The commit on which the work began, if the target no longer holds it. */
export async function droppedStart(
  git: Git,
  start: string | null | undefined,
  tip: string,
): Promise<string | undefined> {
  return start && start !== tip && !(await git.isAncestor(start, tip)) ? start : undefined;
}

export async function resetTo(git: Git, commit: string): Promise<void> {
  await git.run(['reset', '--quiet', '--hard', commit, '--']);
}
