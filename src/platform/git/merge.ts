import { existsSync } from 'node:fs';
import { type Git, gitFailure } from './git.ts';
import { COPY_TRAILER, commitTree, mergeBase } from './history.ts';
import { readable, recordsOf } from './paths.ts';

/** Work to be brought onto a commit. */
export interface Incoming {
  commit: string;
  message: string;
  /** Commits in its history whose changes must stay behind. The rest then comes as one new commit. */
  without: string[];
}

export interface Conflict {
  /** The merged files, with conflict markers. */
  tree: string;
  /** The parents that the commit which resolves it is to have. */
  parents: string[];
  /** The versions of each file in conflict, as records for `update-index --index-info`. */
  stages: string[];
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
    private readonly repository: Git,
    private readonly checkout: string,
  ) {}

  async merge(onto: string, { commit, message, without }: Incoming): Promise<Merged> {
    const isCopy = without.length > 0;
    if (!isCopy) {
      const base = await mergeBase(this.repository, onto, commit);
      if (base === commit || base === onto) return { commit: base === onto ? commit : onto, conflict: null };
    }
    // A commit that claims to hold those others makes git take their changes as undone on this side.
    const ours = isCopy ? await this.commit(`${onto}^{tree}`, [onto, ...without], message) : onto;
    const parents = isCopy ? [onto] : [onto, commit];
    const git = existsSync(this.checkout) ? this.repository.over(this.checkout) : this.repository;
    const args = ['merge-tree', '--write-tree', '--no-messages', '--allow-unrelated-histories', '-z', ours, commit];
    const execution = await git.with({ GIT_ATTR_SOURCE: onto }).attempt(args);
    const [tree, ...stages] = recordsOf(execution.stdout);
    if (!tree) throw gitFailure(args, execution);
    const fullMessage = isCopy ? copyMessage(message, commit) : message;
    if (execution.exit === 0) return { commit: await this.commit(tree, parents, fullMessage), conflict: null };
    const files = [...new Set(stages.map((stage) => readable(pathOfStage(stage))))];
    return { commit: onto, conflict: { tree, parents, stages, files } };
  }

  /** Whoever resolves a conflict writes that commit's message, so an empty commit before it names what is copied. */
  async beforeConflict(onto: string, { commit, message, without }: Incoming): Promise<string> {
    return without.length > 0 ? this.commit(`${onto}^{tree}`, [onto], copyMessage(message, commit)) : onto;
  }

  commit(tree: string, parents: string[], message: string): Promise<string> {
    return commitTree(this.repository, tree, parents, message);
  }
}

export function pathOfStage(stage: string): string {
  return stage.slice(stage.indexOf('\t') + 1);
}

function copyMessage(message: string, original: string): string {
  return `${message.trim()}\n\n${COPY_TRAILER}: ${original}`;
}
