import type { TrialResult } from '../../../core/gate/trial.ts';
import type { Inspection, ResultOf } from '../../../core/jobs.ts';
import type { Lease } from '../../../core/pool/state.ts';
import { inheritsUninspected } from '../../../core/task/chain.ts';
import { commitOf, mergedCommit, originOf } from '../../../core/task/task.ts';
import { listChanges, patch } from '../../../platform/git/changes.ts';
import { branchRef } from '../../../platform/git/git.ts';
import { inspect } from '../../gate/inspect.ts';
import { dropBranch, readBranches, squashedRef } from '../branch/branch.ts';
import { pendingRange } from '../branch/pending.ts';
import { prepareWorktree } from '../branch/prepare.ts';
import { reopenIfGone } from '../branch/reopen.ts';
import type { SavedWork } from '../branch/save.ts';
import { saveWork } from '../branch/save.ts';
import {
  type Checker,
  LISTED_FILES,
  type ReviewCopy,
  type Saved,
  type Workspace,
  type WorkspaceContext,
} from '../workspace.ts';
import { checkCommit } from '../worktree/check.ts';
import { requireRepository, taskWorktree, withLeasedWorktree } from '../worktree/open.ts';
import { pooledBytes } from '../worktree/pool.ts';
import { removeWorktree } from '../worktree/remove.ts';
import type { Worktree } from '../worktree/worktree.ts';

/** A worktree of the task's own, whose work heeler brings to the branch `heeler/<id>`. */
export class IsolatedWorkspace implements Workspace {
  readonly dir: string;
  private readonly worktree: Worktree;

  constructor(private readonly context: WorkspaceContext) {
    this.worktree = taskWorktree(context);
    this.dir = this.worktree.dir;
  }

  async prepare(): Promise<ResultOf<'prepared'>> {
    requireRepository(this.worktree);
    return prepareWorktree(this.context, this.worktree);
  }

  async save(inspecting: boolean): Promise<Saved> {
    const { context, worktree } = this;
    requireRepository(worktree);
    const { origin, commit, unmerged, changes, ...found } = await saveWork(context, worktree, originOf(context.task));
    const files = changes.slice(0, LISTED_FILES).map(({ path }) => path);
    const work = { ...found, commit, snapshot: commit, files, fileCount: changes.length };
    const inspection = inspecting ? await this.inspect({ origin, commit, changes, unmerged }) : null;
    return { result: { kind: 'saved', worktree: this.dir, origin, work, inspection }, changes };
  }

  async check(checker: Checker): Promise<TrialResult> {
    const { context, worktree } = this;
    requireRepository(worktree);
    await context.once('worktree', () => reopenIfGone(context.task, worktree));
    return checkCommit(context, worktree, this.savedCommit, 'used', checker);
  }

  async diff(options: string[], paths?: string[]): Promise<string> {
    const { context, worktree } = this;
    if (!context.task.origin) return '';
    requireRepository(worktree);
    return patch(worktree.repository, await pendingRange(context, worktree), options, paths);
  }

  withCopy<Result>(lease: Lease | null, review: (copy: ReviewCopy) => Promise<Result>): Promise<Result> {
    const commit = async (): Promise<string> => this.savedCommit;
    return withLeasedWorktree(this.context, lease ?? { name: `${this.context.id}+review` }, commit, ({ dir }) =>
      review({ dir, describeChanges: () => this.diff([]) }),
    );
  }

  async release(): Promise<ResultOf<'released'>> {
    const { task, home } = this.context;
    await removeWorktree(this.worktree, { intoPool: !task.lease?.wasShown });
    await this.dropMergedBranch();
    return { kind: 'released', pooledBytes: pooledBytes(home, task.lease) };
  }

  private async dropMergedBranch(): Promise<void> {
    const { task } = this.context;
    const [merged, { repository }] = [mergedCommit(task), this.worktree];
    if (!task.merged) return;
    const { branch, targetTip } = await readBranches(repository, task);
    if (
      branch.tip !== null &&
      branch.tip !== this.savedCommit &&
      !(await repository.isAncestor(branch.tip, this.savedCommit))
    ) {
      const what = 'commits that were made after the work was saved, and are not merged';
      await this.context.report({ kept: [{ what, place: branchRef(branch.name) }], dropped: [] });
    }
    if (!merged) return;
    if (task.gate.landing || task.pull) await repository.run(['update-ref', squashedRef(task.id), this.savedCommit]);
    // The user may have reset the target at the very moment of the merge.
    if (task.spec.remote || task.pull || targetTip === merged || (await repository.isAncestor(merged, `${targetTip}`)))
      await dropBranch(repository, branch, this.savedCommit);
  }

  /** Work that it has taken in would land with it, so that is read too unless a gate as strict has read it. */
  private async inspect({
    origin,
    commit,
    changes,
    unmerged,
  }: Pick<SavedWork, 'origin' | 'commit' | 'changes' | 'unmerged'>): Promise<Inspection> {
    const [{ task, home }, { repository }] = [this.context, this.worktree];
    const isWhole = task.spec.merge && inheritsUninspected(task);
    const range = [`${isWhole ? origin.tip : origin.base}...${commit}`];
    const changed = {
      range,
      tree: commit,
      base: origin.base,
      changes: isWhole ? await listChanges(repository, range) : changes,
    };
    return inspect(home, repository, changed, task.gate, { given: origin.conflicts, unmerged, merge: origin.merge });
  }

  private get savedCommit(): string {
    return commitOf(this.context.task);
  }
}
