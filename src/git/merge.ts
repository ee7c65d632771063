import { type Git, gitFailure } from './git.ts';

/** Merges a commit into HEAD. If there are conflicts it returns their files, and the merge is left in progress. */
export async function merge(committer: Git, commit: string, message: string): Promise<string[]> {
  const args = [
    'merge',
    '--quiet',
    '--ff',
    '--commit',
    '--no-squash',
    '--no-edit',
    '--no-log',
    `--message=${message}`,
    commit,
  ];
  const execution = await committer.attempt(args);
  if (execution.exit === 0) return [];
  const conflicts = await committer.list(['diff', '--name-only', '--diff-filter=U', '-z']);
  if (conflicts.length === 0) throw gitFailure(args, execution);
  return conflicts;
}

/** Merges a commit into HEAD if that is clean. Otherwise it returns the files that conflict, and HEAD is as it was. */
export async function mergeCleanly(committer: Git, commit: string, message: string): Promise<string[]> {
  const conflicts = await merge(committer, commit, message);
  if (conflicts.length > 0) await resetTo(committer, 'HEAD');
  return conflicts;
}

export async function resetTo(git: Git, commit: string): Promise<void> {
  await git.run(['reset', '--quiet', '--hard', commit, '--']);
}
