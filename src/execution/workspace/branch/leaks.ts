import { mergeBase } from '../../../platform/git/history.ts';
import { PathSet } from '../../../platform/git/paths.ts';
import { findLeaks, type Leaks } from '../../../platform/secrets/scan.ts';
import type { Secrets } from '../../../platform/secrets/values.ts';
import type { Worktree } from '../worktree/worktree.ts';

/** Looks for secrets since `base`. A copied file counts as one, whatever it holds. */
export async function leaksIn(worktree: Worktree, base: string, commit: string, secrets: Secrets): Promise<Leaks> {
  const [leaks, hasCopy] = await Promise.all([
    findLeaks(worktree.repository, worktree.source.gitDir, [base, commit], secrets),
    hasCommittedCopy(worktree, base, commit),
  ]);
  return { ...leaks, isInHistory: leaks.isInHistory || hasCopy };
}

/** If an earlier commit or a message holds a secret, the work becomes one commit, which does not. */
export async function withCleanHistory(
  worktree: Worktree,
  [base, commit]: [string, string],
  secrets: Secrets,
  message: string,
): Promise<Pick<Leaks, 'secrets' | 'suspects'> & { commit: string }> {
  const { isInHistory, ...leaks } = await leaksIn(worktree, base, commit, secrets);
  if (!isInHistory) return { ...leaks, commit };
  const parent = (await mergeBase(worktree.repository, base, commit)) ?? base;
  return { ...leaks, commit: await worktree.merger.commit(`${commit}^{tree}`, [parent], message) };
}

async function hasCommittedCopy({ record, repository }: Worktree, base: string, commit: string): Promise<boolean> {
  const copied = record.artifacts?.copied ?? [];
  if (copied.length === 0 || commit === base) return false;
  const additions = ['--name-only', '--diff-filter=A', '--no-renames', '-c', '-z'];
  const added = await repository.records(['log', '--format=', ...additions, `${base}..${commit}`, '--']);
  const paths = new PathSet(copied);
  return added.some((path) => paths.covers(path));
}
