import { waitOut } from '../away.ts';
import type { Decision } from '../decision.ts';
import { required } from '../errors.ts';
import { onActed, onLooked, onPublished } from '../forge/review.ts';
import { onOvertaken } from '../forge/rounds.ts';
import type { ResultOf, TaskResult } from '../jobs.ts';
import { renew, tryAgain } from '../jobs.ts';
import { endLeaseOf, giveBack } from '../pool/leases.ts';
import { splitOffMessage } from '../text/commit-message.ts';
import { takeAnswers } from '../text/pull-request.ts';
import { onAgentEnded } from './attempt.ts';
import { announce, close, escalate, saveAndClose } from './ending.ts';
import { sendBackConflict } from './failure.ts';
import { judgeChanges } from './gate.ts';
import { onHooked } from './hooks.ts';
import { endingOf, jobOf, roleOf, stateOf } from './phase.ts';
import { recover } from './recovery.ts';
import { onPrepared } from './start.ts';
import { requeue, requeueAfter, saveForGate } from './steps.ts';
import type { Task } from './task.ts';
import { onVerified } from './trials.ts';
import { deliver } from './verdict.ts';

/** Moves a task on when the job that it owed has reported. */
export function onTaskResult(decision: Decision, task: Task, result: TaskResult): void {
  const { phase } = task;
  const ending = endingOf(task);
  if ('job' in phase) endLeaseOf(decision, phase.job, result);
  if (result.kind === 'error' && result.isAway && !ending && waitsFor(decision, task, result.message)) return;
  if (ending || result.kind !== 'waited') delete task.absence;
  if (result.kind === 'error') onError(decision, task, result.message);
  else if (phase.kind === 'running' && result.kind === 'ran') onAgentEnded(decision, task, phase, result);
  else if (phase.kind === 'preparing' && result.kind === 'prepared') onPrepared(decision, task, phase, result);
  else if (phase.kind === 'releasing' && result.kind === 'released') {
    if (task.lease) giveBack(decision, task.lease, result.pooledBytes);
    task.lastLease = task.lease?.name;
    task.lease = null;
    task.worktree = null;
    announce(decision, task, phase.ending);
  } else if (result.kind === 'saved') onSaved(decision, task, result);
  else if (result.kind === 'published') onPublished(decision, task, result);
  // A cancellation that arrived during the merge came too late.
  else if (result.kind === 'looked' && (!ending || result.sighting.state === 'merged'))
    onLooked(decision, task, result.sighting);
  else if (ending) saveAndClose(decision, task, ending);
  else if (phase.kind === 'in_review' && result.kind === 'acted') onActed(decision, task, phase, result.refusal);
  else if (result.kind === 'overtaken') onOvertaken(decision, task);
  else if (phase.kind === 'checking' && result.kind === 'verified') onVerified(decision, task, phase, result);
  else if (result.kind === 'hooked') onHooked(decision, task, result);
  else if (result.kind === 'outdated') onOutdated(decision, task);
  else requeue(task, roleOf(task));
}

function onSaved(decision: Decision, task: Task, { worktree, origin, work, inspection }: ResultOf<'saved'>): void {
  const changedFiles = task.work ? work.snapshot !== task.work.snapshot : work.fileCount > 0;
  task.worktree = worktree;
  task.behindTarget &&= origin.tip === task.origin?.tip;
  task.origin = origin;
  task.work = work;
  const { message = task.message, rest } = splitOffMessage(task.summary);
  [task.message, task.summary] = [message, takeAnswers(rest, task.pull?.feedback)];
  const ending = endingOf(task);
  if (ending) close(decision, task, ending);
  else if (task.overall === 'ACCEPTED') deliver(decision, task);
  else if (inspection) judgeChanges(decision, task, work, inspection);
  else recover(decision, task, changedFiles);
}

/** A save moves the work over to the rewritten target, unless that takes an agent. */
function onOutdated(decision: Decision, task: Task): void {
  if (task.behindTarget) {
    sendBackConflict(decision, task, []);
    return;
  }
  decision.note(task, 'outdated', `${task.spec.target} has lost a commit on which the work began`);
  task.behindTarget = true;
  if (task.overall !== 'ACCEPTED') task.overall = null;
  saveForGate(task);
}

/** Tries the job again later. The task gives up its slot meanwhile, so that other repositories' tasks can run. */
function waitsFor(decision: Decision, task: Task, why: string): boolean {
  if (!task.absence) decision.note(task, 'blocked', `it waits: ${why}`);
  const notBefore = waitOut(decision, task, task.spec, why);
  if (notBefore === null) return false;
  const { phase } = task;
  if (phase.kind === 'preparing' && phase.slot) requeueAfter(decision, task, notBefore - decision.now);
  else {
    if ('slot' in phase) phase.slot = null;
    renew(task, required(jobOf(task), `the job of ${task.id}`), notBefore);
  }
  return true;
}

function onError(decision: Decision, task: Task, message: string): void {
  const job = required(jobOf(task), `the job of ${task.id}`);
  decision.note(task, 'error', `${job.kind} failed: ${message}`);
  const ending = endingOf(task);
  if (job.stop && ending && job.kind !== 'save' && job.kind !== 'release') saveAndClose(decision, task, ending);
  else if (tryAgain(task, job, decision.now)) return;
  // The worktree stays where it is: it may hold the only copy of the work.
  else if (ending) announce(decision, task, ending);
  else {
    const isDelivering = stateOf(task) === 'merging' || stateOf(task) === 'in_review';
    escalate(decision, task, isDelivering ? 'merge_failed' : 'error', `${job.kind} failed: ${message}`);
  }
}
