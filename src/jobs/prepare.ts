import { existsSync, renameSync } from 'node:fs';
import { inheritance } from '../core/hosts/lineage.ts';
import { branchOf } from '../core/ids.ts';
import type { ResultOf } from '../core/jobs.ts';
import type { Task } from '../core/task/task.ts';
import { commitWork } from '../git/commit.ts';
import { cleanUp, rewind } from '../git/furnishings.ts';
import { branchRef } from '../git/git.ts';
import { droppedStart, type Incoming, merge, mergeCleanly } from '../git/merge.ts';
import { bringBack } from '../git/set-aside.ts';
import { targetRef } from '../git/target.ts';
import type { Worktree } from '../git/worktree.ts';
import { furnish } from './furnish.ts';
import type { Scope } from './scope.ts';
import { prepareInPlace } from './shared.ts';

/** Makes the task's workspace ready for an attempt. For most attempts after the first there is nothing to do. */
export async function prepare(scope: Scope): Promise<ResultOf<'prepared'>> {
  const { task } = scope;
  if (task.spec.sharedDir !== null) return prepareInPlace(scope);
  const worktree = scope.worktree();
  const prepared = { kind: 'prepared', worktree: worktree.dir } as const;
  const isReady = await scope.once(
    'ready',
    async () => worktree.exists() && worktree.furnishings !== null && !task.behindTarget,
  );
  if (isReady && task.origin) return { ...prepared, origin: task.origin, setupFailure: null };

  const start = await scope.once('start', () => startingPoint(task, worktree));
  const taken = await scope.once('take-in', () => takeInCleanly(task, worktree, start));
  const setupFailure = await furnish(scope, 'task', worktree, taken.head, start.isNew);
  const conflicts = await scope.once('finish', async () => {
    if (setupFailure) await cleanUp(worktree, taken.head);
    bringBack(worktree);
    // Last, because a set-up cannot read a manifest that holds conflict markers.
    return takeInWithConflicts(task, worktree, taken);
  });
  const origin = {
    base: start.base ?? taken.head,
    tip: start.tip,
    hasNewConflicts: conflicts.length > 0 || task.origin?.hasNewConflicts === true,
    conflicts: [...new Set([...(task.origin?.conflicts ?? []), ...conflicts])],
  };
  return { ...prepared, origin, setupFailure };
}

interface Start {
  head: string;
  /** Null if the task's changes are to be measured from where the taking in ends. */
  base: string | null;
  tip: string | null;
  incoming: Incoming[];
  isNew: boolean;
}

async function startingPoint(task: Task, worktree: Worktree): Promise<Start> {
  const { spec, id } = task;
  const branch = branchOf(id);
  const [tip, ownTip] = await worktree.repository.resolve([
    spec.target === null ? `${spec.addedOn}` : targetRef(task),
    branchRef(branch),
  ]);
  const needTip = (): string => {
    if (!tip) throw new Error(`the target branch ${spec.target} no longer exists`);
    return tip;
  };
  const own = task.attempts.length > 0 ? (ownTip ?? task.work?.commit) : null;
  if (!own) {
    await worktree.create(['--no-track', '-B', branch, needTip()]);
    const incoming = inheritance(spec, task.parents).map(({ id: from, commit }) => ({
      commit,
      message: `Merge ${from} into ${branch}`,
    }));
    return { head: needTip(), base: null, tip: needTip(), incoming, isNew: true };
  }

  const isNew = !worktree.exists();
  if (isNew) {
    // Git has lost track of it, so nothing in it can be saved, and nothing in it may be thrown away.
    if (existsSync(worktree.dir) && task.worktree !== null)
      renameSync(worktree.dir, `${worktree.dir}+rescued-${Date.now()}`);
    await worktree.create(ownTip ? [branch] : ['--no-track', '-b', branch, own]);
  }
  const { commit: head } = await commitWork(worktree, branch, `Keep edits made between attempts of ${id}`);
  if (task.origin && !task.behindTarget)
    return { head, base: task.origin.base, tip: task.origin.tip, incoming: [], isNew };
  const onTip = { base: needTip(), tip: needTip(), isNew };
  const after = await droppedStart(worktree.repository, task.origin?.tip, onTip.tip);
  if (after) {
    // If an earlier try failed half way, the branch has left the work, and the record has not.
    const commit = (await worktree.repository.isAncestor(after, head)) ? head : (task.work?.commit ?? head);
    return { ...onTip, head: onTip.tip, incoming: [{ commit, message: spec.title, after }] };
  }
  return { ...onTip, head, incoming: [{ commit: onTip.tip, message: `Merge ${spec.target} into ${branch}` }] };
}

interface Taken {
  head: string;
  conflicting: Incoming[];
}

async function takeInCleanly(task: Task, worktree: Worktree, { head, incoming }: Start): Promise<Taken> {
  if (incoming.length === 0) return { head, conflicting: [] };
  const git = await worktree.git.asCommitter();
  worktree.repair(branchOf(task.id));
  await rewind(worktree, head);
  const conflicting: Incoming[] = [];
  for (const one of incoming) {
    if ((await mergeCleanly(git, one)).length > 0) conflicting.push(one);
  }
  await worktree.updateSubmodules();
  return { head: await git.run(['rev-parse', 'HEAD']), conflicting };
}

/** Leaves the conflicts in the files for the agent. The commit that saves its work concludes the merge. */
async function takeInWithConflicts(task: Task, worktree: Worktree, { head, conflicting }: Taken): Promise<string[]> {
  if (conflicting.length === 0) return [];
  const git = await worktree.git.asCommitter();
  worktree.repair(branchOf(task.id));
  await rewind(worktree, head);
  const conflicts: string[] = [];
  for (const one of conflicting) {
    if (worktree.isMerging()) await commitWork(worktree, branchOf(task.id), 'Merge with conflicts still to resolve');
    conflicts.push(...(await merge(git, one)));
  }
  return conflicts;
}
