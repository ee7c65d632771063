import { attemptId } from '../../../core/ids.ts';
import { attemptNumber, lastWorker, type Origin, type Task, type Work } from '../../../core/task/task.ts';
import { splitOffMessage, withTrailers } from '../../../core/text/commit-message.ts';
import { type Change, listChanges } from '../../../platform/git/changes.ts';
import { mergeBase } from '../../../platform/git/history.ts';
import { readable } from '../../../platform/git/paths.ts';
import { LISTED_FILES, type WorkspaceContext } from '../workspace.ts';
import { type Capture, withCapture } from '../worktree/capture.ts';
import { closeResolvedConflicts } from '../worktree/conflicts.ts';
import { keepUnsaved } from '../worktree/keep.ts';
import { unsavedSubmodules } from '../worktree/submodules.ts';
import { restore, switchTo } from '../worktree/switch.ts';
import type { Worktree } from '../worktree/worktree.ts';
import { moveBranch, readBranches } from './branch.ts';
import { withCleanHistory } from './leaks.ts';
import { ownWork } from './own-work.ts';
import { reopenIfGone } from './reopen.ts';
import { type Placed, removedUnder, showTarget } from './take-in.ts';
import { type Gathered, transplant } from './transplant.ts';

export type SavedWork = Placed &
  Pick<Work, 'unsaved' | 'secrets' | 'suspects' | 'isPartial'> & {
    /** Files in conflict that nobody has edited or staged. */
    unmerged: string[];
    changes: Change[];
  };

/** Commits the work in the worktree, and puts it on the task's branch. Whatever else is there is kept under refs. */
export async function saveWork(
  context: WorkspaceContext,
  worktree: Worktree,
  origin: Origin,
  message = commitMessage(context.task),
): Promise<SavedWork> {
  const { task } = context;
  await reopenIfGone(task, worktree);
  if (worktree.record.isSwitching) await restore(worktree, worktree.record.head, 'after an interruption');
  const unmerged = await closeResolvedConflicts(worktree);
  const reading = readBranches(worktree.repository, task);
  // It is awaited below, unless the capture fails first.
  reading.catch(() => {});

  return withCapture(worktree, { message }, async (capture) => {
    const { branch, targetTip: tip } = await reading;
    const own = await ownWork(worktree, capture, tip, message);
    const hasMovedHead = capture.head !== worktree.record.head || own.commit !== capture.commit;
    const based = hasMovedHead ? await onItsBase(worktree, own, origin, message) : own;
    const joined = await withBranchCommits(worktree, based.commit, branch.tip, message);
    await keepTheRest(task, worktree, capture, joined.commit);
    const isPlain = !hasMovedHead && joined.commit === capture.commit;
    let placed = { commit: joined.commit, origin };
    if (tip !== null && !isPlain) placed = await measuredFromTarget(worktree, placed, tip);
    // Work that travels is pushed after each save.
    if (tip !== null && (task.behindTarget || task.spec.remote))
      placed = await offRemovedCommits(task, worktree, placed, tip);

    const { base } = placed.origin;
    const [clean, changes] = await Promise.all([
      withCleanHistory(worktree, [base, placed.commit], context.secrets(), message),
      placed.commit === base ? [] : listChanges(worktree.repository, [`${base}...${placed.commit}`]),
    ]);
    await switchTo(worktree, capture, clean.commit);
    await moveBranch(worktree, branch);
    if (placed.origin !== origin) showTarget(task, worktree, placed.origin.tip);
    const unsaved = [...capture.snapshot.nested.map(readable), ...(await unsavedSubmodules(worktree))];
    const isPartial = based.isPartial || joined.isPartial;
    return { ...clean, origin: placed.origin, unsaved: unsaved.slice(0, LISTED_FILES), isPartial, unmerged, changes };
  });
}

/** An agent may amend its base, or reset to an older commit. Neither is a way to undo the base's changes. */
async function onItsBase(worktree: Worktree, own: Gathered, { base }: Origin, message: string): Promise<Gathered> {
  const { repository, record } = worktree;
  const start = (await mergeBase(repository, base, record.head)) ?? base;
  const fork = await mergeBase(repository, start, own.commit);
  if (fork === start) return own;
  const incoming = { commit: own.commit, message, without: fork === null ? [] : [fork] };
  const moved = await transplant(worktree, start, incoming, 'rest on a rewritten base');
  return { commit: moved.commit, isPartial: moved.isPartial || own.isPartial };
}

/** A person may have committed on the branch in their own repository, or taken commits off it. */
async function withBranchCommits(
  worktree: Worktree,
  commit: string,
  tip: string | null,
  message: string,
): Promise<Gathered> {
  const { repository, record } = worktree;
  const { branchAt, head } = record;
  if (tip === null || [branchAt, head, commit].includes(tip)) return { commit, isPartial: false };
  if (commit === branchAt) return { commit: tip, isPartial: false };
  const holds = async (one: string): Promise<boolean> => branchAt === null || repository.isAncestor(branchAt, one);
  const without = branchAt === null ? [] : [branchAt];
  // heeler has moved the work off the branch's old history, which must not return with the person's commits.
  if (!(await holds(head)))
    return transplant(worktree, commit, { commit: tip, message, without }, 'a person made on an outdated branch');
  const incoming = { commit, message, without: (await holds(tip)) ? [] : without };
  return transplant(worktree, tip, incoming, "conflict with a person's commits on the branch");
}

async function keepTheRest(task: Task, worktree: Worktree, capture: Capture, commit: string): Promise<void> {
  const { head } = worktree.record;
  const rest = new Map(capture.state.elsewhere);
  // One that was rewritten to take a secret out is better lost.
  const wasRewritten = capture.head !== head || commit !== capture.commit;
  if (wasRewritten && !task.work?.secrets.length) rest.set(head, 'the branch as it was before it was rewritten');
  await keepUnsaved(worktree, rest, [commit, capture.commit, ...capture.state.fetched]);
}

/** What the agent or a person has taken in from the target is no change of the task's. */
export async function measuredFromTarget({ repository }: Worktree, placed: Placed, tip: string): Promise<Placed> {
  const { commit, origin } = placed;
  const base = tip === origin.tip ? tip : await mergeBase(repository, commit, tip);
  const hasAdvanced = base !== null && base !== origin.tip && (await repository.isAncestor(`${origin.tip}`, base));
  return hasAdvanced ? { commit, origin: { ...origin, base, tip: base } } : placed;
}

/** Moves the work off any commit that the user has removed from the target, if that needs no agent. */
async function offRemovedCommits(task: Task, worktree: Worktree, placed: Placed, tip: string): Promise<Placed> {
  const without = await removedUnder(worktree.repository, task, placed, tip);
  const move = without.length > 0 && { commit: placed.commit, message: task.spec.title, without };
  const moved = move && (await worktree.merger.merge(tip, move));
  return moved && !moved.conflict ? { commit: moved.commit, origin: { ...placed.origin, base: tip, tip } } : placed;
}

function commitMessage(task: Task): string {
  const attempt = lastWorker(task);
  const { message = task.spec.subject ?? task.spec.title } = attempt?.death ? {} : splitOffMessage(task.summary);
  const note = attempt?.death && `Saved after the attempt died of ${attempt.death.cause}.`;
  const trailer = `Heeler-Attempt: ${attemptId(task.id, attemptNumber(task))}`;
  return withTrailers([message, note].filter(Boolean).join('\n\n'), [trailer]);
}
