import type { Decision } from '../decision.ts';
import { Refusal } from '../errors.ts';
import { listed } from '../text/format.ts';
import { stopAgent } from './attempt.ts';
import { escalate } from './ending.ts';
import { roleOf, stateOf } from './phase.ts';
import { prepare, requeue, saveForGate } from './steps.ts';
import { isPlainRevert, type Opener, originOf, type Task } from './task.ts';

// What a person does in an agent's place: a fix that only needs checking, a revert, a shell in the workspace.

/** Makes the workspace ready at once. It needs no agent, and so waits for no slot and no pause. */
export function prepareByHand(decision: Decision, task: Task): void {
  task.host ??= decision.context.host;
  prepare(task, null);
}

export function onPreparedByHand(decision: Decision, task: Task): void {
  const { hasNewConflicts, conflicts } = originOf(task);
  if (task.openedBy) requeue(task);
  else if (hasNewConflicts && isPlainRevert(task))
    escalate(decision, task, 'check_failed', `The revert conflicts with later work in ${listed(conflicts, 20)}.`);
  else saveForGate(task);
}

/** Keeps agents out of the workspace until `onClosed`. */
export function onOpened(decision: Decision, task: Task, by: Opener): void {
  const { id, phase, spec, host, openedBy } = task;
  const state = stateOf(task);
  if (openedBy && openedBy.pid !== by.pid && state !== 'escalated')
    throw new Refusal(`${id} is open in process ${openedBy.pid} already`);
  if (spec.attached) throw new Refusal(`heeler did not start the agent of ${id}, and cannot make it wait`);
  if ((host ?? by.host) !== by.host) throw new Refusal(`the workspace of ${id} is on ${host}`);
  if (state === 'checking' || state === 'merging' || roleOf(task) === 'reviewer')
    throw new Refusal(`${id} is being checked; open it when that is over`);
  if (task.parents.some(({ result }) => !result)) throw new Refusal(`${id} has not begun: it waits for other tasks`);
  task.openedBy = by;
  decision.note(task, 'opened', 'a person has opened its workspace');
  if (phase.kind === 'running') stopAgent(task, { cause: 'stopped', evidence: '`heeler open`', blameless: true });
  else if (phase.kind === 'queued') prepareByHand(decision, task);
}

export function onClosed(decision: Decision, task: Task, pid: number): void {
  if (task.openedBy?.pid !== pid) return;
  task.openedBy = undefined;
  decision.note(task, 'closed', 'the person has left its workspace');
  if (task.pull && task.phase.kind === 'in_review') task.pull.wasOpened = true;
  if (task.phase.kind !== 'waiting') return;
  if (task.isByHand) prepareByHand(decision, task);
  else requeue(task);
}
