import { existsSync, renameSync } from 'node:fs';
import { join } from 'node:path';
import { attemptId, branchOf } from '../core/ids.ts';
import { attemptNumber, type Origin } from '../core/task/task.ts';
import { treeOfWork } from '../git/commit.ts';
import { branchRef } from '../git/git.ts';
import { committedCopies } from '../git/leaks.ts';
import type { Worktree } from '../git/worktree.ts';
import { dropBranch } from '../jobs/release.ts';
import { saveWorktree } from '../jobs/save.ts';
import type { Scope } from '../jobs/scope.ts';
import { readIfPresent } from '../system/files.ts';
import { Remote } from './remote.ts';

/** What a branch needs to know of the fleet. */
export interface Custody {
  host: string;
  /** Asks the database whether this host still has the job. */
  isMine(): Promise<boolean>;
  remark(text: string): Promise<unknown>;
}

/** A task's branch on the remote, through which its work passes from host to host. */
export class TravellingBranch {
  readonly remote: Remote;
  private readonly name: string;
  private readonly worktree: Worktree;
  /** Where this host last saw the branch on the remote. A tracking ref will not do, because any fetch moves it. */
  private readonly seenRef: string;

  constructor(
    private readonly scope: Scope,
    private readonly custody: Custody,
  ) {
    const { id, spec, gate } = scope.task;
    this.name = branchOf(id);
    this.seenRef = `refs/heeler/pushed/${id}`;
    this.worktree = scope.worktree();
    this.remote = new Remote(this.worktree.repository, gate.remote, `${spec.remote}`);
  }

  /** Makes the local branch what the last host pushed. */
  async arrive(): Promise<void> {
    const { git } = this.remote;
    await this.salvage();
    const tip = await this.remote.fetch(this.name);
    if (tip === null) return;
    await git.run(['update-ref', this.seenRef, tip]);
    const [own] = await git.resolve([branchRef(this.name)]);
    // A person may have added commits since the task ended.
    if (own && (await git.isAncestor(tip, own))) return;
    if (own && !(await git.isAncestor(own, tip))) await this.setAside(own);
    await git.run(['branch', '--quiet', '--force', '--no-track', this.name, tip]);
  }

  /** Takes into the worktree what a person has pushed on top of the work. The next push sets anything else aside. */
  async takeInPushed(): Promise<void> {
    const { remote, worktree } = this;
    const [seen] = await remote.git.resolve([this.seenRef]);
    const tip = await remote.fetch(this.name);
    if (!seen || !tip || tip === seen || !(await remote.git.isAncestor(seen, tip))) return;
    await saveWorktree(this.scope, this.scope.task.origin as Origin);
    const message = `Merge what was pushed to ${this.name}`;
    const git = await worktree.git.asCommitter();
    if ((await git.attempt(['merge', '--quiet', '--ff', '-m', message, tip])).exit === 0)
      await remote.git.run(['update-ref', this.seenRef, tip]);
    else await git.attempt(['merge', '--abort']);
  }

  /** Work that is newer than the task's record, if there may be any: a save whose push failed, or a checkpoint. */
  async newest(isItsHost: boolean): Promise<string | null> {
    const { worktree, job, attempts, ending } = this.scope.task;
    if (isItsHost && worktree !== null) return (await this.remote.git.resolve([branchRef(this.name)]))[0] ?? null;
    const isUnsaved = job !== null || attempts.at(-1)?.death || ending?.state === 'cancelled';
    return isUnsaved ? this.remote.fetch(this.name) : null;
  }

  /**
   * A host that has lost the task must not overwrite its successor's work. So the database is asked after the branch
   * was seen, and the push holds only if the branch has not moved since.
   */
  async push(commit: string): Promise<void> {
    const { git } = this.remote;
    let [seen = null] = await git.resolve([this.seenRef]);
    for (let isStrange = false; seen !== commit && (await this.custody.isMine()); isStrange = true) {
      if (isStrange && seen && !(await git.isAncestor(seen, commit))) await this.setAside(seen);
      seen = (await this.remote.push(this.name, commit, seen)) ? commit : await this.remote.fetch(this.name);
    }
    if (seen === commit) await git.run(['update-ref', this.seenRef, commit]);
  }

  /** Pushes the files as they are now, and disturbs nothing, since the agent is at work. */
  async checkpoint(): Promise<void> {
    const { worktree, scope } = this;
    const { git } = worktree;
    const tree = await treeOfWork(worktree);
    const [head, headTree, pushedTree] = await git.resolve(['HEAD', 'HEAD^{tree}', `${this.seenRef}^{tree}`]);
    if (!head || tree === pushedTree || (tree === headTree && head === scope.task.origin?.tip)) return;
    // A copied file may be a secret. If the agent has committed one, only the final save can take it out.
    if ((await committedCopies(worktree, `${scope.task.origin?.base}`, head)).length > 0) return;
    const merging = readIfPresent(join(worktree.admin, 'MERGE_HEAD'))?.trim();
    const parents = [head, merging ?? []].flat().flatMap((parent) => ['-p', parent]);
    const message = `Work in progress on ${attemptId(scope.task.id, attemptNumber(scope.task))}`;
    await this.push(await (await git.asCommitter()).run(['commit-tree', ...parents, '-m', message, tree]));
  }

  /** Deletes the branch of a merged task from the remote, unless it has moved on. */
  async drop(merged: string | null): Promise<void> {
    // A remote may forbid deleting, and the branch does no harm.
    if (merged) await this.remote.push(this.name, null, merged).catch(() => {});
    await this.remote.git.run(['update-ref', '-d', this.seenRef]);
  }

  /** Clears away a worktree that the task has left behind here. Work in it that the remote lacks gets a side branch. */
  async salvage(): Promise<void> {
    const { worktree, scope, remote } = this;
    const { origin, work } = scope.task;
    if (!worktree.exists()) return;
    const blank = {
      base: await worktree.git.run(['rev-parse', 'HEAD']),
      tip: null,
      conflicts: [],
      hasNewConflicts: false,
    };
    const [base] = await remote.git.resolve([`${origin?.base}^{commit}`]);
    const { commit, changes, unsaved } = await saveWorktree(scope, origin && base ? origin : blank);
    const [tree, pushedTree] = await remote.git.resolve([`${commit}^{tree}`, `${this.seenRef}^{tree}`]);
    const isSafe = commit === work?.commit || tree === pushedTree || (base && changes.length === 0);
    if (commit && !isSafe) await this.setAside(commit);
    if (unsaved.length > 0 && existsSync(worktree.dir))
      renameSync(worktree.dir, `${worktree.dir}+rescued-${Date.now()}`);
    await worktree.remove();
    if (commit) await dropBranch(remote.git, scope.task.id, commit, true);
    await this.drop(null);
  }

  private async setAside(commit: string): Promise<void> {
    const side = `${this.name}+${this.custody.host}-${commit.slice(0, 10)}`;
    await this.remote.push(side, commit, null);
    await this.custody.remark(`work that was not carried on is kept on the branch ${side}`);
  }
}
