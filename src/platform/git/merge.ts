import { existsSync } from 'node:fs';
import type { Home } from '../system/home.ts';
import { commitCopy, readCommits } from './copies.ts';
import { type Git, gitFailure } from './git.ts';
import { commitTree, mergeBase } from './history.ts';
import { editTree, removeFromIndex, setIndexEntries } from './index-file.ts';
import { readable, recordsOf } from './paths.ts';

/** Work to be brought onto a commit. */
export interface Incoming {
  commit: string;
  message: string;
  /** Commits in its history whose changes must stay behind. The other commits are then copied, as in a rebase. */
  without: string[];
  /** The commit that the copies rest on, if not the one that the work is brought onto. */
  copyOnto?: string;
}

export interface MergedTree {
  /** The merged files, with conflict markers. */
  tree: string;
  /** The versions of each file in conflict, as records for `update-index --index-info`. */
  stages: string[];
}

export interface Conflict extends MergedTree {
  /** The parents that the commit which resolves it is to have. */
  parents: [string, ...string[]];
  files: string[];
}

/** With a conflict, `commit` is the one that nothing could be brought onto. */
export interface Merged {
  commit: string;
  conflict: Conflict | null;
}

/** Merges commits without writing to any checkout, so that a merge can never be left half done. */
export class Merger {
  /** Git before 2.40 finds `merge=union` and the like only in a checkout's `.gitattributes`. */
  constructor(
    private readonly home: Home,
    private readonly repository: Git,
    private readonly checkout: string,
  ) {}

  async merge(onto: string, { commit, message, without, copyOnto = onto }: Incoming): Promise<Merged> {
    const isCopied = without.length > 0;
    if (!isCopied) {
      const base = await mergeBase(this.repository, onto, commit);
      if (base === commit || base === onto) return { commit: base === onto ? commit : onto, conflict: null };
    }
    const { tree, stages } = await this.mergeTrees(onto, commit, without);
    const theirs = isCopied ? await this.copy(copyOnto, commit, without) : commit;
    const isLinear = isCopied && copyOnto === onto;
    const parents: Conflict['parents'] = isLinear ? [theirs] : theirs === copyOnto ? [onto] : [onto, theirs];
    if (stages.length > 0) {
      return { commit: onto, conflict: { tree, parents, stages, files: filesInConflict({ tree, stages }) } };
    }
    return { commit: parents.length === 1 ? parents[0] : await this.commit(tree, parents, message), conflict: null };
  }

  async mergeTrees(onto: string, commit: string, without: string[]): Promise<MergedTree> {
    // A commit that claims to hold those others makes git take their changes as undone on this side.
    const ours = without.length > 0 ? await this.commit(`${onto}^{tree}`, [onto, ...without], 'Leave out') : onto;
    const git = existsSync(this.checkout) ? this.repository.over(this.checkout) : this.repository;
    const args = ['merge-tree', '--write-tree', '--no-messages', '--allow-unrelated-histories', '-z', ours, commit];
    const execution = await git.with({ GIT_ATTR_SOURCE: onto }).attempt(args);
    const [tree, ...stages] = recordsOf(execution.stdout);
    if (!tree) throw gitFailure(args, execution);
    return { tree, stages };
  }

  /** The merged files, but those in conflict as they were before the merge. */
  async withOurVersions({ tree, stages }: MergedTree): Promise<string> {
    if (stages.length === 0) return tree;
    const ours = stages.filter((stage) => /^\S+ \S+ 2\t/.test(stage)).map((stage) => stage.replace(' 2\t', '\t'));
    // Git removes a path only if it has a work tree, which it does not touch.
    return editTree(this.home, this.repository.over(this.home.trash), tree, async (index) => {
      await removeFromIndex(index, stages.map(pathOfStage));
      await setIndexEntries(index, ours);
    });
  }

  commit(tree: string, parents: string[], message: string): Promise<string> {
    return commitTree(this.repository, tree, parents, message);
  }

  private async mergeFavouring(ours: string, theirs: string): Promise<string> {
    const { commit, conflict } = await this.merge(ours, { commit: theirs, message: 'Merge', without: [] });
    return conflict ? this.commit(await this.withOurVersions(conflict), conflict.parents, 'Merge') : commit;
  }

  /**
   * Copies each commit by itself, so that it can still be left out if the user removes it from the target later.
   * Changes to files in conflict stay behind, and a commit that then changes nothing is dropped.
   */
  private async copy(onto: string, head: string, without: string[]): Promise<string> {
    const copies = new Map<string, string>();
    const leftOut: string[] = [];
    for (const one of without) if (await this.repository.isAncestor(one, head)) leftOut.push(one);
    for (const commit of await readCommits(this.repository, [head], [onto, ...without])) {
      // One that is not built on what is left out may hold the same changes, as an amended commit does.
      let whole = commit.id;
      for (const one of leftOut) whole = await this.mergeFavouring(one, whole);
      const tree = await this.withOurVersions(await this.mergeTrees(onto, whole, without));
      const copied = commit.parents.flatMap((parent) => copies.get(parent) ?? []).filter((copy) => copy !== onto);
      const [first = onto, ...others] = new Set(copied);
      const isEmpty = others.length === 0 && (await this.repository.resolve([`${first}^{tree}`])).includes(tree);
      copies.set(commit.id, isEmpty ? first : await commitCopy(this.repository, commit, tree, [first, ...others]));
    }
    return copies.get(head) ?? onto;
  }
}

export function filesInConflict({ stages }: MergedTree): string[] {
  return [...new Set(stages.map((stage) => readable(pathOfStage(stage))))];
}

export function pathOfStage(stage: string): string {
  return stage.slice(stage.indexOf('\t') + 1);
}
