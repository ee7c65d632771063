import { agentObstacle, fleetObstacle } from '../account/availability.ts';
import type { Decision } from '../decision.ts';
import { moveTo } from '../hosts/placement.ts';
import { attemptId } from '../ids.ts';
import type { ResultOf } from '../jobs.ts';
import { escalate, saveAndClose } from './ending.ts';
import { escalateAtLimit } from './limits.ts';
import { owe, requeue } from './steps.ts';
import { justBegun, lastWorker, type Slot, type Task } from './task.ts';

export function isRecovery(task: Task): boolean {
  return Boolean(task.attempts.at(-1)?.death);
}

export function occupy(decision: Decision, task: Task, slot: Slot): void {
  task.slot = slot;
  moveTo(task, decision.context.host);
  if (escalateAtLimit(decision, task)) return;
  if (task.needs === 'reviewer') {
    task.state = 'checking';
    begin(decision, task, slot.agent as string);
  } else {
    task.state = 'running';
    owe(task, { kind: 'prepare' });
  }
}

export function onPrepared(
  decision: Decision,
  task: Task,
  { worktree, origin, setupFailure }: ResultOf<'prepared'>,
): void {
  task.worktree = worktree;
  task.origin = origin;
  task.behindTarget = false;
  if (task.ending) saveAndClose(decision, task, task.ending);
  else if (setupFailure) {
    task.results = [setupFailure];
    escalate(decision, task, 'setup_failed', `The set-up command failed before the agent started: ${setupFailure.run}`);
  } else if (task.slot && hasWayClosed(decision, task, task.slot)) requeue(task);
  else if (!escalateAtLimit(decision, task)) begin(decision, task, task.slot?.agent ?? task.spec.agent);
}

/** Set-up can take minutes, and a pause may have begun meanwhile. */
function hasWayClosed(decision: Decision, task: Task, { agent, probe }: Slot): boolean {
  const obstacle =
    fleetObstacle(decision.fleet, task, decision.context) ??
    agentObstacle(decision.fleet, agent as string, decision.context);
  const isOwnProbe = probe && obstacle?.until != null && obstacle.until <= decision.now;
  return obstacle !== null && !isOwnProbe;
}

function begin(decision: Decision, task: Task, agent: string): void {
  const role = task.needs;
  const previous = lastWorker(task)?.number ?? task.spec.firstAttempt - 1;
  const number = role === 'worker' ? previous + 1 : previous;
  const resumed = role === 'worker' && task.conversation?.agent === agent;
  const { death, endedAt } = task.attempts.at(-1) ?? {};
  if (death && endedAt && endedAt > task.retriedAt) decision.count(task, 'recover_ms', decision.now - endedAt, agent);
  task.attempts.push({
    number,
    role,
    agent,
    host: task.host,
    resumed,
    messagesBefore: task.spec.attached ? 0 : task.messages.length,
    ...justBegun(decision.now),
  });
  task.stoppedFor = null;
  task.claim = null;
  owe(task, { kind: role === 'worker' ? 'work' : 'review' });
  const what = `${role === 'worker' ? 'attempt' : 'review of'} ${attemptId(task.id, number)}`;
  decision.note(
    task,
    'started',
    `${what} started on ${agent}${task.host ? ` at ${task.host}` : ''}${resumed ? ', in the same conversation' : ''}`,
  );
}
