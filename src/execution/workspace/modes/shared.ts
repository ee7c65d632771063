import { join } from 'node:path';
import { required } from '../../../core/errors.ts';
import type { TrialResult } from '../../../core/gate/trial.ts';
import type { ResultOf } from '../../../core/jobs.ts';
import type { Lease } from '../../../core/pool/state.ts';
import { hasEnded } from '../../../core/task/phase.ts';
import { noWork, originAt, originOf } from '../../../core/task/task.ts';
import { listChanges, patch } from '../../../platform/git/changes.ts';
import { Git, gitEnvironment } from '../../../platform/git/git.ts';
import { commitTree } from '../../../platform/git/history.ts';
import { snapshotOfCheckout } from '../../../platform/git/snapshot.ts';
import { inspect } from '../../gate/inspect.ts';
import {
  type Checker,
  LISTED_FILES,
  type ReviewCopy,
  type Saved,
  type Workspace,
  type WorkspaceContext,
} from '../workspace.ts';
import { withLeasedWorktree } from '../worktree/open.ts';
import { attribute, attributionNotes } from './authorship.ts';

/** The user's own checkout. heeler sets nothing up and commits nothing there. It only compares snapshots. */
export class SharedWorkspace implements Workspace {
  private readonly git: Git;

  constructor(
    private readonly context: WorkspaceContext,
    readonly dir: string,
  ) {
    this.git = new Git(context.task.spec.checkout, gitEnvironment(context.home, context.callerEnv));
  }

  async prepare(): Promise<ResultOf<'prepared'>> {
    const origin = this.context.task.origin ?? originAt(await this.snapshot(), null);
    return { kind: 'prepared', worktree: null, origin, setupFailure: null };
  }

  async save(inspecting: boolean): Promise<Saved> {
    const { task, isBookkeeping } = this.context;
    const origin = originOf(task);
    const tree = await this.snapshot();
    const range = [origin.base, tree];
    const all = (await listChanges(this.git, range)).filter(({ path }) => !isBookkeeping(join(this.git.cwd, path)));
    const changed = all.map(({ path }) => path);
    const { own, ...rest } = await attribute(this.context, this.git.cwd, changed);
    const ownPaths = new Set(own);
    const changes = all.filter(({ path }) => ownPaths.has(path));
    const work = { ...noWork(), ...rest, snapshot: tree, files: own.slice(0, LISTED_FILES), fileCount: own.length };
    const inspection = inspecting
      ? await inspect(this.context.home, this.git, { range, tree, changes }, task.gate, { given: [], unmerged: [] })
      : null;
    return { result: { kind: 'saved', worktree: null, origin, work, inspection }, changes };
  }

  async check(checker: Checker): Promise<TrialResult> {
    return { setupFailure: null, runs: await checker(this.dir, async () => ({})) };
  }

  async diff(options: string[], paths?: string[]): Promise<string> {
    const { task } = this.context;
    if (!task.origin) return '';
    const tree = hasEnded(task) && task.work ? task.work.snapshot : await this.snapshot();
    return patch(this.git, [task.origin.base, tree], options, paths);
  }

  withCopy<Result>(lease: Lease | null, review: (copy: ReviewCopy) => Promise<Result>): Promise<Result> {
    const { task } = this.context;
    const [base, tree] = [originOf(task).base, required(task.work, 'the work').snapshot];
    const commit = (): Promise<string> => commitTree(this.git, tree, [], 'For review');
    return withLeasedWorktree(this.context, lease ?? { name: `${this.context.id}+review` }, commit, ({ dir }) =>
      review({ dir, describeChanges: async () => attributionNotes(task) + (await patch(this.git, [base, tree])) }),
    );
  }

  async release(): Promise<ResultOf<'released'>> {
    return { kind: 'released' };
  }

  private snapshot(): Promise<string> {
    return snapshotOfCheckout(this.context.home, this.git);
  }
}
