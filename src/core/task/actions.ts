import type { Decision } from '../decision.ts';
import { Refusal } from '../errors.ts';
import type { Action, Order } from '../events.ts';
import { withdraw } from '../merge/queue.ts';
import { NOBODY, subjects } from '../notice.ts';
import { catchUpWithParents } from './chain.ts';
import { saveAndClose } from './ending.ts';
import { deliver } from './gate.ts';
import { owe, requeue } from './steps.ts';
import {
  emptyTally,
  hasEnded,
  isSettled,
  mergedCommit,
  type Reason,
  runningAttempt,
  type Task,
  update,
} from './task.ts';

type ActionOf<Kind> = Extract<Action, { kind: Kind }>;

/** Endings that a person fixes on the target branch, so the retry needs what is there now. */
const FIXED_ON_TARGET: (Reason | null | undefined)[] = ['base_failing', 'setup_failed', 'check_cannot_run'];

export function act(decision: Decision, { task: id, action }: Order, request: string, owners?: string[]): void {
  if (decision.peek(id)?.lastRequest === request) return;
  const task = decision.task(id);
  task.lastRequest = request;
  task.owners = owners?.length ? owners : task.owners.filter((owner) => owner !== NOBODY);
  if (action.kind === 'tell') tell(decision, task, action.text);
  else if (action.kind === 'claim') claim(task, action);
  else if (action.kind === 'merge') merge(decision, task, action);
  else {
    // Whoever acts on a task has seen how it ended.
    decision.settle({ subject: subjects.task(id), state: 'acked' });
    if (action.kind === 'cancel') cancel(decision, task);
    else if (action.kind === 'retry') retry(decision, task, action);
    else accept(decision, task);
  }
}

function cancel(decision: Decision, task: Task): void {
  if (task.ending?.state === 'cancelled') return;
  if (task.ending?.state === 'done')
    throw new Refusal(`${task.id} is already done; \`heeler ack ${task.id}\` closes its notice`);
  const ending = { state: 'cancelled', reason: null, detail: '' } as const;
  task.ending = ending;
  if (task.job) task.job.stop = true;
  else if (task.state !== 'merging' || withdraw(decision, task)) {
    // Out of the line, so that it is not dispatched while its work is saved.
    if (task.state === 'queued') task.state = 'waiting';
    saveAndClose(decision, task, ending);
  }
}

function retry(decision: Decision, task: Task, { gate, payer, note }: ActionOf<'retry'>): void {
  if (!isSettled(task))
    throw new Refusal(`${task.id} is still ${task.state}; only a task that has ended can be retried`);
  if (task.spec.merge && gate.checks.length === 0)
    throw new Refusal(`${task.id} is to be merged, and no check is configured`);
  task.behindTarget ||= FIXED_ON_TARGET.includes(task.ending?.reason);
  if (task.behindTarget) task.results = task.results.filter((result) => result.status === 'failed');
  if (mergedCommit(task)) {
    // Its branch went with the merge, so it starts again from the target.
    task.origin = null;
    task.work = null;
  }
  reopen(task);
  update(task, { gate, payer, overall: null, merged: null, tally: emptyTally(), retriedAt: decision.now });
  decision.note(task, 'retried', 'retried');
  if (note) tell(decision, task, note);
  catchUpWithParents(decision, task);
  requeue(task);
}

function accept(decision: Decision, task: Task): void {
  if (task.state !== 'escalated' || !isSettled(task)) {
    throw new Refusal(`${task.id} is ${task.state}; only an escalated task can be accepted`);
  }
  if (!task.work) throw new Refusal(`${task.id} has no work to accept; retry or cancel it`);
  reopen(task);
  task.overall = 'ACCEPTED';
  task.state = 'checking';
  decision.note(task, 'accepted', 'accepted as it is');
  // The person may have edited the worktree.
  if (task.worktree !== null) owe(task, { kind: 'save', inspect: false });
  else deliver(decision, task);
}

function merge(decision: Decision, task: Task, { gate }: ActionOf<'merge'>): void {
  if (task.merged) return;
  const fault = mergeFault(task.spec, gate);
  if (fault) throw new Refusal(`${task.id} cannot be merged: ${fault}`);
  task.mergeOrderedAt = decision.now;
  if (task.state === 'escalated') {
    mergeAgain(decision, task, gate);
    return;
  }
  if (task.ending?.state === 'cancelled') throw new Refusal(`${task.id} was cancelled; retry it first`);
  if (task.ending && !isSettled(task)) throw new Refusal(`${task.id} is just ending; try again in a moment`);
  if (task.state === 'merging') return;
  task.spec.merge = true;
  if (!hasEnded(task)) {
    if (task.gate.checks.length === 0)
      throw new Refusal(`${task.id} was added without a check; merge it when it is done`);
    return;
  }
  reopen(task);
  task.gate = gate;
  deliver(decision, task);
}

export function hasFailedInQueue({ ending, behindTarget }: Task): boolean {
  return ending?.reason === 'merge_failed' || (ending?.reason === 'base_failing' && behindTarget);
}

/** Work that got as far as the queue needs no agent to try again, only the gate. */
function mergeAgain(decision: Decision, task: Task, gate: Task['gate']): void {
  if (!hasFailedInQueue(task) || !isSettled(task))
    throw new Refusal(`${task.id} is escalated; \`heeler accept ${task.id}\` or retry it first`);
  decision.settle({ subject: subjects.task(task.id), state: 'acked' });
  reopen(task);
  update(task, { gate, state: 'checking', overall: null, retriedAt: decision.now });
  task.tally = { ...emptyTally(), wasDone: task.tally.wasDone };
  owe(task, { kind: 'save', inspect: true });
}

/** Why work of this kind can never be merged, if it cannot. */
export function mergeFault(spec: Task['spec'], gate: Task['gate']): string | null {
  if (spec.sharedDir !== null) return 'it works in place, so it has no branch';
  if (spec.readOnly) return 'it is read-only';
  if (spec.target === null) return 'HEAD is detached, so it has no target branch; name one with --target';
  if (gate.checks.length === 0) return 'no check is configured; give --check, or add [[gate.checks]] to heeler.toml';
  return null;
}

function reopen(task: Task): void {
  task.ending = null;
  task.endedAt = null;
  task.needs = 'worker';
}

function tell(decision: Decision, task: Task, text: string): void {
  if (task.ending && task.ending.state !== 'escalated') {
    throw new Refusal(`${task.id} is ${task.ending.state}; \`heeler retry ${task.id} --note TEXT\` asks for more`);
  }
  task.messages.push({ id: task.messages.length + 1, text, heardBy: null });
  decision.note(task, 'told', `message: ${text}`);
}

function claim(task: Task, { attempt, blocked, text }: ActionOf<'claim'>): void {
  const running = runningAttempt(task);
  if (running?.role === 'reviewer')
    throw new Refusal(`${task.id} is under review, and a reviewer answers with its verdict`);
  if (!running) throw new Refusal(`${task.id} has no running attempt`);
  // An attached agent lives through several attempts, and knows only the first one's number.
  if (attempt !== null && attempt !== running.number && !task.spec.attached) {
    throw new Refusal(`attempt ${attempt} of ${task.id} is over; attempt ${running.number} is running`);
  }
  task.claim = { blocked, text };
}
