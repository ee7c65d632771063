import { listed } from '../../../core/text/format.ts';
import { type Conflict, type Incoming, pathOfStage } from '../../../platform/git/merge.ts';
import { asRecords } from '../../../platform/git/paths.ts';
import { withIndexCopy } from '../../../platform/git/snapshot.ts';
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
  const tree = await withOurVersions(worktree, conflict);
  return { commit: await worktree.merger.commit(tree, conflict.parents, incoming.message), isPartial: true };
}

function withOurVersions({ home, git, index }: Worktree, { tree, stages }: Conflict): Promise<string> {
  return withIndexCopy(home, index, async (copy) => {
    const scratch = git.with({ GIT_INDEX_FILE: copy });
    await scratch.run(['read-tree', tree]);
    await scratch.run(['update-index', '--force-remove', '-z', '--stdin'], asRecords(stages.map(pathOfStage)));
    const ours = stages.filter((stage) => /^\S+ \S+ 2\t/.test(stage)).map((stage) => stage.replace(' 2\t', '\t'));
    await scratch.run(['update-index', '-z', '--index-info'], asRecords(ours));
    return scratch.run(['write-tree']);
  });
}
