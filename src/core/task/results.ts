import type { Decision } from '../decision.ts';
import { type ResultOf, reissue, type TaskResult } from '../jobs.ts';
import type { Owed } from '../owed.ts';
import { onAgentEnded } from './attempt.ts';
import { announce, close, complete, escalate, saveAndClose } from './ending.ts';
import { sendBackConflict } from './failure.ts';
import { deliver, judgeChanges, onVerified } from './gate.ts';
import { recover } from './recovery.ts';
import { onPrepared } from './start.ts';
import { owe, requeue } from './steps.ts';
import type { Task, TaskJob } from './task.ts';

/** Moves a task on when the job that it owed has reported. */
export function onTaskResult(decision: Decision, task: Task, job: Owed<TaskJob>, result: TaskResult): void {
  task.job = null;
  if (result.kind === 'ran') onAgentEnded(decision, task, result);
  else if (result.kind === 'prepared') onPrepared(decision, task, result);
  else if (result.kind === 'saved') onSaved(decision, task, result);
  else if (result.kind === 'error') onError(decision, task, job, result.message);
  else if (result.kind === 'published') {
    task.merged = { url: result.url };
    complete(decision, task);
  } else if (task.ending) {
    if (result.kind === 'released') {
      task.worktree = null;
      announce(decision, task, task.ending);
    } else saveAndClose(decision, task, task.ending);
  } else if (result.kind === 'verified') onVerified(decision, task, result.results);
  else if (result.kind === 'outdated') onOutdated(decision, task);
  else {
    result.kind satisfies 'waited' | 'stopped' | 'released';
    requeue(task);
  }
}

function onSaved(decision: Decision, task: Task, { worktree, origin, work, inspection }: ResultOf<'saved'>): void {
  const changedFiles = task.work ? work.snapshot !== task.work.snapshot : work.fileCount > 0;
  task.worktree = worktree;
  task.behindTarget &&= origin.tip === task.origin?.tip;
  task.origin = origin;
  task.work = work;
  if (task.ending) close(decision, task, task.ending);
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
  task.state = 'checking';
  if (task.overall !== 'ACCEPTED') task.overall = null;
  owe(task, { kind: 'save', inspect: true });
}

function onError(decision: Decision, task: Task, job: Owed<TaskJob>, message: string): void {
  decision.note(task, 'error', `${job.kind} failed: ${message}`);
  if (job.stop && task.ending && job.kind !== 'save' && job.kind !== 'release')
    saveAndClose(decision, task, task.ending);
  else if (reissue(task, task.id, job, decision.now)) return;
  // The worktree stays where it is: it may hold the only copy of the work.
  else if (task.ending) announce(decision, task, task.ending);
  else escalate(decision, task, job.kind === 'publish' ? 'merge_failed' : 'error', `${job.kind} failed: ${message}`);
}
