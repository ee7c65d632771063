import { listed } from '../../../core/text/format.ts';
import type { Incoming } from '../../../platform/git/merge.ts';
import { keepCommit } from '../worktree/keep.ts';
import type { Worktree } from '../worktree/worktree.ts';

/** Work on its way to the task's branch. */
export interface Gathered {
  commit: string;
  /** Some of what was found is not in it, and is kept under a ref. */
  isPartial: boolean;
}

/** Brings work onto a commit with nobody there to resolve a conflict. Files in conflict stay as they are on `onto`. */
export async function transplant(worktree: Worktree, onto: string, incoming: Incoming, why: string): Promise<Gathered> {
  const { commit, conflict } = await worktree.merger.merge(onto, incoming);
  if (!conflict) return { commit, isPartial: false };
  await keepCommit(worktree, incoming.commit, `changes to ${listed(conflict.files, 3)}, which ${why}`);
  const tree = await worktree.merger.withOurVersions(conflict);
  return { commit: await worktree.merger.commit(tree, conflict.parents, incoming.message), isPartial: true };
}
