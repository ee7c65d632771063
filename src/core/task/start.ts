import { agentObstacle, fleetObstacle, mayTryAtOnce } from '../account/availability.ts';
import type { Decision } from '../decision.ts';
import { moveTo } from '../hosts/placement.ts';
import { attemptId } from '../ids.ts';
import type { ResultOf } from '../jobs.ts';
import { newJob } from '../jobs.ts';
import { lease } from '../pool/leases.ts';
import { onPreparedByHand } from './by-hand.ts';
import { escalate, saveAndClose } from './ending.ts';
import { setupFault } from './failure.ts';
import { escalateAtLimit } from './limits.ts';
import type { JobOf, PhaseOf, Role, Slot } from './phase.ts';
import { roleOf } from './phase.ts';
import { prepare, requeue, saveForGate } from './steps.ts';
import type { TaskLease } from './task.ts';
import { justBegun, lastWorker, type Task } from './task.ts';

export function isRecovery(task: Task): boolean {
  return Boolean(task.attempts.at(-1)?.death);
}

/** Takes a queued task out of the line, to run on that agent. */
export function occupy(decision: Decision, task: Task, agent: string, probe: boolean): void {
  const slot = { agent, probe, recovering: isRecovery(task) };
  moveTo(task, decision.context.host);
  if (!task.isCatchingUp && escalateAtLimit(decision, task)) return;
  if (roleOf(task) === 'reviewer') begin(decision, task, 'reviewer', slot);
  else {
    // Work that travels is looked for under its task's name, on every host.
    const needsWorktree = task.worktree === null && task.spec.sharedDir === null && !task.spec.remote;
    if (needsWorktree) task.lease ??= leaseForTask(decision, task);
    prepare(task, slot);
  }
}

function leaseForTask(decision: Decision, task: Task): TaskLease {
  const leased = lease(decision, task, task.host, task.lastLease);
  // What a set-up makes may hold its folder's path, and Go's build cache is kept by path.
  const needsSamePath = task.gate.setup !== null || task.gate.tools.includes('go');
  return { ...leased, folder: needsSamePath ? leased.name : task.id };
}

export function onPrepared(
  decision: Decision,
  task: Task,
  { slot, ending }: PhaseOf<'preparing'>,
  { worktree, origin, setupFailure, isShared }: ResultOf<'prepared'>,
): void {
  task.worktree = worktree;
  task.origin = origin;
  task.behindTarget = false;
  task.behindBranch = undefined;
  task.sharesBranch ||= isShared;
  const needsNoAgent = task.isCatchingUp && !origin.hasNewConflicts;
  // What an agent has yet to do, nobody has accepted.
  if (task.isCatchingUp && !needsNoAgent) task.overall = null;
  if (!task.openedBy) task.isCatchingUp = undefined;
  if (ending) saveAndClose(decision, task, ending);
  else if (setupFailure) {
    task.results = [setupFailure];
    escalate(decision, task, 'setup_failed', setupFault(setupFailure, 'before the agent started'));
  } else if (task.isByHand || task.openedBy) onPreparedByHand(decision, task);
  else if (needsNoAgent) {
    if (slot) Object.assign(slot, { agent: null, probe: false });
    saveForGate(task);
  }
  // One without a slot was prepared for a person, who has closed it meanwhile.
  else if (slot ? hasWayClosed(decision, task, slot) : !task.spec.attached) requeue(task);
  else if (!escalateAtLimit(decision, task)) begin(decision, task, 'worker', slot);
}

/** Set-up can take minutes, and a pause may have begun meanwhile. */
function hasWayClosed(decision: Decision, task: Task, { agent, probe }: Slot): boolean {
  const { fleet, context } = decision;
  const name = agent ?? task.spec.agent;
  if (fleetObstacle(fleet, task, context)) return true;
  const obstacle = agentObstacle(fleet, name, context);
  const isOwnProbe = probe && obstacle?.until != null && obstacle.until <= decision.now;
  return obstacle !== null && !isOwnProbe && !mayTryAtOnce(fleet, task, name, context);
}

function begin(decision: Decision, task: Task, role: Role, slot: Slot | null): void {
  const agent = slot?.agent ?? task.spec.agent;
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
  const job = role === 'worker' ? newJob(task, { kind: 'work' }) : reviewJob(decision, task);
  task.phase = { kind: 'running', job, slot, ending: null, claim: null, stoppedFor: null };
  const what = `${role === 'worker' ? 'attempt' : 'review of'} ${attemptId(task.id, number)}`;
  decision.note(
    task,
    'started',
    `${what} started on ${agent}${task.host ? ` at ${task.host}` : ''}${resumed ? ', in the same conversation' : ''}`,
  );
}

function reviewJob(decision: Decision, task: Task): JobOf<'review'> {
  return newJob(task, { kind: 'review', lease: task.spec.gitDir === null ? null : lease(decision, task, task.host) });
}
