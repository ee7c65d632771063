import { PathSet } from './path-set.ts';
import type { Worktree } from './worktree.ts';

/** The copied files, which may be secrets, that any commit since `base` has added, even if a later one removed them. */
export async function committedCopies(worktree: Worktree, base: string, commit: string): Promise<string[]> {
  const copied = worktree.furnishings?.copied ?? [];
  if (copied.length === 0 || commit === base) return [];
  const additions = ['--name-only', '--diff-filter=A', '--no-renames', '-z'];
  const added = await Promise.all([
    worktree.repository.list(['log', '--format=', '--no-show-signature', ...additions, `${base}..${commit}`, '--']),
    // The log does not show what a merge commit itself adds.
    worktree.repository.list(['diff', ...additions, `${base}...${commit}`, '--']),
  ]);
  const paths = new PathSet(copied);
  return [...new Set(added.flat())].filter((path) => paths.covers(path));
}
