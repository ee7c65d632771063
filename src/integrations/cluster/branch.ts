import { attemptId, branchOf } from '../../core/ids.ts';
import { endingOf, jobOf } from '../../core/task/phase.ts';
import { attemptNumber, mayBePushed, originAt, originOf } from '../../core/task/task.ts';
import type { JobContext } from '../../execution/jobs/context.ts';
import { workspaceContextOf } from '../../execution/jobs/workspace.ts';
import { dropBranch, readBranches } from '../../execution/workspace/branch/branch.ts';
import { checkpointOf } from '../../execution/workspace/branch/checkpoint.ts';
import { type SavedWork, saveWork } from '../../execution/workspace/branch/save.ts';
import { type Placed, removedUnder } from '../../execution/workspace/branch/take-in.ts';
import type { WorkspaceContext } from '../../execution/workspace/workspace.ts';
import { keepCommit } from '../../execution/workspace/worktree/keep.ts';
import { taskWorktree } from '../../execution/workspace/worktree/open.ts';
import { removeWorktree } from '../../execution/workspace/worktree/remove.ts';
import type { Worktree } from '../../execution/workspace/worktree/worktree.ts';
import { branchRef } from '../../platform/git/git.ts';
import { Remote } from '../../platform/git/remote.ts';
import { targetRef } from '../../platform/git/target.ts';

type Pushable = Placed & Pick<SavedWork, 'secrets' | 'suspects'>;

export interface JobOwnership {
  host: string;
  /** Asks the database whether this host still has the job. */
  isMine(): Promise<boolean>;
  remark(text: string): Promise<unknown>;
}

/** A task's branch on the remote, through which its work passes from host to host. */
export class RemoteBranch {
  readonly remote: Remote;
  private readonly name: string;
  /** Once the task's own branch is a pull request's, only checked work goes there, and other work travels beside it. */
  private readonly remoteName: string;
  private readonly workspace: WorkspaceContext;
  /** Where this host last saw the branch on the remote. A tracking ref will not do, because any fetch moves it. */
  private readonly seenRef: string;

  constructor(
    private readonly context: JobContext,
    private readonly ownership: JobOwnership,
  ) {
    const { id, spec, gate, pushed } = context.task;
    this.name = branchOf(id);
    this.remoteName = pushed ? `${this.name}+work` : this.name;
    this.seenRef = `refs/heeler/pushed/${id}`;
    this.workspace = workspaceContextOf(context);
    this.remote = new Remote(this.worktree.repository, gate.remote, `${spec.remote}`);
  }

  get worktree(): Worktree {
    return taskWorktree(this.workspace);
  }

  /** Makes the local branch what the last host pushed. */
  async arrive(): Promise<void> {
    const { git } = this.remote;
    await this.salvage();
    const tip = (await this.remote.fetch(this.remoteName)) ?? (await this.published());
    if (tip === null) return;
    await git.run(['update-ref', this.seenRef, tip]);
    const [own] = await git.resolve([branchRef(this.name)]);
    // A person may have added commits since the task ended.
    if (own && (await git.isAncestor(tip, own))) return;
    if (own && !(await git.isAncestor(own, tip)))
      await keepCommit(this.worktree, own, `an older ${this.name} on ${this.ownership.host}`);
    await git.run(['branch', '--quiet', '--force', '--no-track', this.name, tip]);
  }

  private async published(): Promise<string | null> {
    const { pushed } = this.context.task;
    if (pushed) await this.remote.fetchMissing([{ branch: this.name, commit: pushed }]);
    return pushed ?? null;
  }

  /** Merges in commits that a person pushed on top of the work. If that fails, the next push moves them aside. */
  async takeInPushed(): Promise<void> {
    const { remote, worktree } = this;
    const [seen] = await remote.git.resolve([this.seenRef]);
    const tip = await remote.fetch(this.remoteName);
    if (!seen || !tip || tip === seen || !(await remote.git.isAncestor(seen, tip))) return;
    const { commit } = await saveWork(this.workspace, worktree, originOf(this.context.task));
    const message = `Merge what was pushed to ${this.name}`;
    const merged = await worktree.merger.merge(commit, { commit: tip, message, without: [] });
    const { branch } = await readBranches(remote.git, this.context.task);
    if (merged.conflict || branch.checkedOutIn) return;
    // The job that follows brings the worktree to the branch.
    await remote.git.run(['update-ref', branchRef(this.name), merged.commit, commit]);
    await remote.git.run(['update-ref', this.seenRef, tip]);
  }

  /** Work that is newer than the task's record, if there may be any: a save whose push failed, or a checkpoint. */
  async newest(isItsHost: boolean): Promise<string | null> {
    const { task } = this.context;
    if (isItsHost && task.worktree !== null) return (await this.remote.git.resolve([branchRef(this.name)]))[0] ?? null;
    const isUnsaved = jobOf(task) || task.attempts.at(-1)?.death || endingOf(task)?.state === 'cancelled';
    return isUnsaved ? this.remote.fetch(this.remoteName) : null;
  }

  async pushIfFit(work: Pushable): Promise<void> {
    if (await this.isFitToPush(work)) await this.push(work.commit);
  }

  /** Neither a secret, nor a commit that someone has removed from the remote's target, may reach the remote. */
  private async isFitToPush(work: Pushable): Promise<boolean> {
    const { task } = this.context;
    const [tip] = await this.remote.git.resolve([targetRef(task)]);
    return mayBePushed(task, work) && (!tip || (await removedUnder(this.remote.git, task, work, tip)).length === 0);
  }

  /**
   * A host that has lost the task must not overwrite the next host's work. So ownership is checked after reading the
   * branch, and the push succeeds only if the branch has not moved since.
   */
  private async push(commit: string): Promise<void> {
    const { git } = this.remote;
    let [seen = null] = await git.resolve([this.seenRef]);
    for (let isRetry = false; seen !== commit && (await this.ownership.isMine()); isRetry = true) {
      if (isRetry && seen && !(await git.isAncestor(seen, commit))) await this.setAside(seen);
      seen = (await this.remote.push(this.remoteName, commit, seen))
        ? commit
        : await this.remote.fetch(this.remoteName);
    }
    if (seen === commit) await git.run(['update-ref', this.seenRef, commit]);
  }

  /** Pushes the current files without changing the worktree, since the agent is still working in it. */
  async checkpoint(): Promise<void> {
    const { task } = this.context;
    const message = `Work in progress on ${attemptId(task.id, attemptNumber(task))}`;
    const commit = await checkpointOf(this.workspace, this.worktree, message);
    const [tree, pushedTree] = await this.remote.git.resolve([`${commit}^{tree}`, `${this.seenRef}^{tree}`]);
    if (tree === pushedTree || commit === task.origin?.tip) return;
    await this.remote.fetch(`${task.spec.target}`);
    if (!(await this.isFitToPush({ commit, origin: originOf(task), secrets: [], suspects: [] })))
      throw new Error(`it rests on a commit that was removed from ${task.spec.target}`);
    await this.push(commit);
  }

  /** Deletes the branch of a merged task from the remote, unless it has moved on. */
  async drop(merged: string | null): Promise<void> {
    // A remote may forbid deleting, and the branch does no harm.
    if (merged) await this.remote.push(this.remoteName, null, merged).catch(() => {});
    await this.remote.git.run(['update-ref', '-d', this.seenRef]);
  }

  /** Removes the worktree of a task that moved to another host. Unpushed work is saved on a side branch. */
  async salvage(): Promise<void> {
    const { worktree, context, remote } = this;
    const { origin, work } = context.task;
    if (!worktree.exists()) return;
    const [base] = await remote.git.resolve([`${origin?.base}^{commit}`]);
    const start = origin && base ? origin : originAt(worktree.record.head, null);
    const saved = await saveWork(this.workspace, worktree, start);
    const { commit } = saved;
    const [tree, pushedTree] = await remote.git.resolve([`${commit}^{tree}`, `${this.seenRef}^{tree}`]);
    const isSafe = tree === pushedTree || commit === base;
    if (!isSafe && !(await this.isFitToPush(saved)))
      await keepCommit(worktree, commit, `work on ${this.ownership.host} that is not fit to be pushed`);
    else if (!isSafe && commit !== work?.commit) await this.setAside(commit);
    await removeWorktree(worktree);
    await dropBranch(remote.git, (await readBranches(remote.git, context.task)).branch, commit);
    await this.drop(null);
  }

  private async setAside(commit: string): Promise<void> {
    const side = `${this.name}+${this.ownership.host}-${commit.slice(0, 10)}`;
    await this.remote.push(side, commit, null);
    await this.ownership.remark(`work that was not carried on is kept on the branch ${side}`);
  }
}
