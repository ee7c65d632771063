import { resultOf } from '../../../core/gate/judge-check.ts';
import { isReopened } from '../../../core/hosts/rescue.ts';
import type { ResultOf } from '../../../core/jobs.ts';
import { type Origin, originAt, type Task } from '../../../core/task/task.ts';
import type { Conflict, Incoming } from '../../../platform/git/merge.ts';
import { missingTarget } from '../../../platform/git/target.ts';
import { allToTheEnd } from '../../../platform/system/promises.ts';
import type { WorkspaceContext } from '../workspace.ts';
import { isSetUp } from '../worktree/artifacts.ts';
import { holdMerge } from '../worktree/conflicts.ts';
import { keepCommit } from '../worktree/keep.ts';
import { createAfresh } from '../worktree/open.ts';
import { removeWorktree } from '../worktree/remove.ts';
import { bringBack } from '../worktree/set-aside.ts';
import { cleanUp, clear, setUp } from '../worktree/set-up.ts';
import { restore, startMerge } from '../worktree/switch.ts';
import type { Worktree } from '../worktree/worktree.ts';
import { moveBranch, putOnBranch, readBranches } from './branch.ts';
import { measuredFromTarget, saveWork } from './save.ts';
import {
  type Merges,
  mergeOfPushed,
  mergeOfRevert,
  mergeOfTarget,
  mergesOfParents,
  pushedByOthers,
  refuseToRevive,
  showTarget,
} from './take-in.ts';

/** Where an attempt starts: a commit, and the merges that conflict with it. */
interface Start extends Merges {
  origin: Origin;
  isNew: boolean;
  isShared?: boolean;
}

/** Makes the task's worktree ready for an attempt. For most attempts after the first there is nothing to do. */
export async function prepareWorktree(context: WorkspaceContext, worktree: Worktree): Promise<ResultOf<'prepared'>> {
  const { task, once } = context;
  const prepared = { kind: 'prepared', worktree: worktree.dir } as const;
  const isReady = await once('ready', async () => {
    const isUsable = worktree.exists() && isSetUp(worktree) && !worktree.record.isSwitching;
    return isUsable && !task.behindTarget && !task.behindBranch && !(task.retriedAt > 0 && isReopened(task));
  });
  if (isReady && task.origin) return { ...prepared, origin: task.origin, setupFailure: null };

  const start = await once('start', async () => (await goOn(context, worktree)) ?? startAfresh(context, worktree));
  if (!start.isNew) await once('clear', () => clear(worktree, start.onto));
  const setupFailure = await setUp(context, 'task', worktree, start.onto, start.isNew ? 'new' : 'used');
  if (setupFailure || worktree.record.artifacts?.withEdits)
    await once('clean', () => cleanUp(worktree, start.onto, 'after the set-up'));
  // Last, because a set-up cannot read a manifest that holds conflict markers.
  const { conflicts, merge } = await once('conflicts', async () => {
    await bringBack(worktree);
    return leaveConflicts(worktree, start);
  });
  const origin = {
    ...start.origin,
    hasNewConflicts: conflicts.length > 0 || start.origin.hasNewConflicts,
    conflicts: [...new Set([...start.origin.conflicts, ...conflicts])],
    // After a clean merge, an earlier one is no longer what the work is made from.
    merge: merge ?? (start.origin.base === task.origin?.base ? start.origin.merge : undefined),
  };
  return { ...prepared, origin, isShared: start.isShared, setupFailure: setupFailure && resultOf(setupFailure) };
}

async function startAfresh({ task }: WorkspaceContext, worktree: Worktree): Promise<Start> {
  const { repository } = worktree;
  const { branch, targetTip } = await readBranches(repository, task);
  const tip = targetTip ?? missingTarget(task);
  const { reverts } = task.spec;
  const merges = await mergeCleanly(
    worktree,
    await (reverts ? mergeOfRevert(worktree, reverts, tip) : mergesOfParents(repository, task, tip, branch.tip)),
  );
  const [branchAt] = await allToTheEnd([
    putOnBranch(worktree, branch, merges.onto),
    createAfresh(worktree, merges.onto, merges.onto),
  ]);
  if (branchAt !== merges.onto) worktree.update({ branchAt });
  showTarget(task, worktree, tip);
  return { ...merges, origin: originAt(reverts ? tip : merges.onto, tip), isNew: true };
}

/** Saves what people have done since the last attempt, and takes in what is due. Null with no work to go on from. */
async function goOn(context: WorkspaceContext, worktree: Worktree): Promise<Start | null> {
  const { task } = context;
  const { repository } = worktree;
  if (!task.origin) return null;
  const recorded = worktree.exists() ? worktree.record.head : task.origin.base;
  const [base, head] = await repository.resolve([task.origin.base, recorded].map((commit) => `${commit}^{commit}`));
  // The repository has been replaced by one that lacks the work. What lies in the worktree is kept.
  if (!base) return null;
  if (!head) await removeWorktree(worktree);

  const { commit, origin } = await saveWork(
    context,
    worktree,
    task.origin,
    `Keep edits made between attempts of ${task.id}`,
  );
  const theirs = task.behindBranch ? await pushedByOthers(repository, task) : null;
  if (!task.behindTarget && !theirs) return { onto: commit, incoming: [], origin, isNew: false };
  const { branch, targetTip } = await readBranches(repository, task);
  const tip = targetTip ?? missingTarget(task);
  let start: Start = { onto: commit, incoming: [], origin, isNew: false };
  if (theirs) start = await withPushed(task, worktree, start, theirs, tip);
  if (task.behindTarget) start = await withTarget(task, worktree, start, tip);
  if (branch.tip !== worktree.record.branchAt) throw new Error(`${branch.name} has just been moved`);
  await restore(worktree, start.onto, `before ${theirs ? 'what others pushed' : 'the target'} was taken in`);
  if (start.incoming.length === 0) await moveBranch(worktree, branch);
  showTarget(task, worktree, start.origin.tip);
  return start;
}

async function withPushed(task: Task, worktree: Worktree, start: Start, theirs: string, tip: string): Promise<Start> {
  const { repository } = worktree;
  await refuseToRevive(repository, task, theirs, tip);
  const merges = await mergeCleanly(worktree, await mergeOfPushed(repository, task, start.onto, theirs));
  if (start.onto !== task.pushed && !(await repository.isAncestor(start.onto, merges.onto)))
    await keepCommit(worktree, start.onto, 'the work as it was before someone rewrote its branch on the remote');
  // They may have brought the branch up to date.
  const { origin } = await measuredFromTarget(worktree, { commit: theirs, origin: start.origin }, tip);
  return { ...start, ...merges, origin, isShared: true };
}

async function withTarget(task: Task, worktree: Worktree, start: Start, tip: string): Promise<Start> {
  const { onto: commit, origin } = start;
  const merges = await mergeCleanly(worktree, await mergeOfTarget(worktree.repository, task, { commit, origin }, tip));
  if (merges.onto === tip && merges.incoming.length > 0)
    await keepCommit(worktree, commit, `the work as it was before ${task.spec.target} was taken in`);
  const incoming = [...start.incoming, ...merges.incoming];
  return { ...start, onto: merges.onto, incoming, origin: { ...origin, base: tip, tip } };
}

/** Makes the merges that have no conflict, and returns the others. */
async function mergeCleanly({ merger }: Worktree, { onto, incoming }: Merges): Promise<Merges> {
  const conflicting: Incoming[] = [];
  let head = onto;
  for (const one of incoming) {
    const { commit, conflict } = await merger.merge(head, one);
    head = commit;
    if (conflict) conflicting.push(one);
  }
  return { onto: head, incoming: conflicting };
}

/** Leaves the conflicts in the files for the agent. The commit that saves its work concludes the last merge. */
async function leaveConflicts(
  worktree: Worktree,
  { onto, incoming }: Merges,
): Promise<Pick<Origin, 'conflicts' | 'merge'>> {
  const last = incoming.at(-1);
  if (!last) return { conflicts: [] };
  const conflicts: Conflict[] = [];
  let head = onto;
  for (const one of incoming.slice(0, -1)) {
    const { commit, conflict } = await worktree.merger.merge(head, one);
    head = conflict ? await worktree.merger.commit(conflict.tree, conflict.parents, one.message) : commit;
    if (conflict) conflicts.push(conflict);
  }
  const { commit, conflict } = await worktree.merger.merge(head, last);
  const held = conflict ? await worktree.merger.commit(conflict.tree, conflict.parents, last.message) : commit;
  await holdMerge(worktree, held);
  await restore(worktree, conflict?.parents[0] ?? commit, 'before a merge');
  const all = [...conflicts, conflict ?? []].flat();
  if (conflict) await startMerge(worktree, { ...conflict, stages: all.flatMap(({ stages }) => stages) }, last.message);
  return { conflicts: all.flatMap(({ files }) => files), merge: held };
}
