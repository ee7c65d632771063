import type { Decision } from '../decision.ts';
import { Refusal } from '../errors.ts';
import type { Action, Order } from '../events.ts';
import { withdraw } from '../merge/queue.ts';
import { NOBODY, subjects } from '../notice.ts';
import { onClosed, onOpened, prepareByHand } from './by-hand.ts';
import { catchUpWithParents, inheritsUninspected } from './chain.ts';
import { isSameGate } from './checks.ts';
import { saveAndClose } from './ending.ts';
import { endingOf, hasEnded, isEscalated, type Reason, stateOf } from './phase.ts';
import { regate, requeue, saveForGate } from './steps.ts';
import { emptyTally, latestAttempt, mergedCommit, type Task } from './task.ts';
import { deliver } from './verdict.ts';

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
  else if (action.kind === 'open') open(decision, task, action);
  else if (action.kind === 'close') onClosed(decision, task, action.pid);
  else {
    // Whoever acts on a task has seen how it ended.
    decision.settle({ subject: subjects.task(id), state: 'acked' });
    if (action.kind === 'cancel') cancel(decision, task);
    else if (action.kind === 'retry') retry(decision, task, action);
    else if (action.kind === 'check') check(decision, task, action.gate);
    else accept(decision, task);
  }
}

function cancel(decision: Decision, task: Task): void {
  const { phase } = task;
  const earlier = endingOf(task)?.state;
  if (earlier === 'cancelled') return;
  if (earlier === 'done') throw new Refusal(`${task.id} is already done; \`heeler ack ${task.id}\` closes its notice`);
  const ending = { state: 'cancelled', reason: null, detail: '' } as const;
  if ('job' in phase) {
    phase.ending = ending;
    phase.job.stop = true;
  } else if (phase.kind === 'merging' && !withdraw(decision, task)) phase.ending = ending;
  else saveAndClose(decision, task, ending);
}

function retry(decision: Decision, task: Task, { gate, payer, note, agent }: ActionOf<'retry'>): void {
  if (!hasEnded(task))
    throw new Refusal(
      `${task.id} is still ${stateOf(task)}; only a task that has ended can be retried, so cancel it first`,
    );
  refuseUncheckedMerge(task, gate);
  task.behindTarget ||= FIXED_ON_TARGET.includes(endingOf(task)?.reason);
  if (task.behindTarget) task.results = task.results.filter((result) => result.status === 'failed');
  if (mergedCommit(task)) {
    // Its branch went with the merge, so it starts again from the target.
    task.origin = null;
    task.work = null;
    task.pull = undefined;
    task.message = undefined;
  }
  if (agent !== undefined && agent !== task.spec.agent) {
    task.spec.agent = agent;
    task.message = undefined;
    task.handedOverAt = task.work?.commit ?? undefined;
  }
  task.isByHand = false;
  task.gate = gate;
  task.payer = payer;
  delete task.absence;
  task.merged = null;
  startOver(decision, task);
  // A retry is new work, so its success counts again.
  task.tally.wasDone = false;
  decision.note(task, 'retried', 'retried');
  catchUpWithParents(decision, task);
  requeue(task);
  if (note) tell(decision, task, note);
}

/** Runs the gate again with no agent, on what a person has made of the work, and on a target that they have fixed. */
function check(decision: Decision, task: Task, gate: Task['gate']): void {
  const fault = checkFault(task);
  if (fault) throw new Refusal(`${task.id} cannot be checked again: ${fault}`);
  refuseUncheckedMerge(task, gate);
  task.behindTarget ||= FIXED_ON_TARGET.includes(endingOf(task)?.reason);
  task.gate = gate;
  task.isByHand = true;
  task.merged = null;
  startOver(decision, task);
  decision.note(task, 'checking', 'sent to the gate by hand');
  prepareByHand(decision, task);
}

function refuseUncheckedMerge(task: Task, gate: Task['gate']): void {
  if (task.spec.merge && gate.checks.length === 0)
    throw new Refusal(`${task.id} is to be merged, and no check is configured`);
}

export function checkFault(task: Task): string | null {
  if (!hasEnded(task)) return `it is still ${stateOf(task)}`;
  if (mergedCommit(task)) return 'it is merged';
  return task.origin ? null : 'it has never had a workspace; retry it';
}

function open(decision: Decision, task: Task, { by, gate }: ActionOf<'open'>): void {
  const fault = gate && (stateOf(task) === 'cancelled' ? 'it was cancelled; retry it first' : checkFault(task));
  if (fault) throw new Refusal(`${task.id} has no workspace: ${fault}`);
  onOpened(decision, task, by);
  if (!gate) return;
  decision.settle({ subject: subjects.task(task.id), state: 'acked' });
  check(decision, task, gate);
}

function startOver(decision: Decision, task: Task): void {
  task.overall = null;
  task.behindBranch = task.pushed !== undefined;
  task.isCatchingUp = undefined;
  task.tally = { ...emptyTally(), wasDone: task.tally.wasDone };
  task.reformattedAt = undefined;
  task.retriedAt = decision.now;
}

function accept(decision: Decision, task: Task): void {
  if (!isEscalated(task)) throw new Refusal(`${task.id} is ${stateOf(task)}; only an escalated task can be accepted`);
  if (!task.work) throw new Refusal(`${task.id} has no work to accept; retry or cancel it`);
  task.overall = 'ACCEPTED';
  decision.note(task, 'accepted', 'accepted as it is');
  // The person may have edited the worktree.
  if (task.worktree !== null) saveForGate(task, false);
  else deliver(decision, task);
}

function merge(decision: Decision, task: Task, { gate }: ActionOf<'merge'>): void {
  if (task.merged) return;
  const fault = mergeFault(task.spec, gate);
  if (fault) throw new Refusal(`${task.id} cannot be merged: ${fault}`);
  task.mergeOrderedAt = decision.now;
  if (isEscalated(task)) {
    mergeAgain(decision, task, gate);
    return;
  }
  const ending = endingOf(task);
  if (ending?.state === 'cancelled') throw new Refusal(`${task.id} was cancelled; retry it first`);
  if (ending && !hasEnded(task)) throw new Refusal(`${task.id} is just ending; try again in a moment`);
  task.spec.merge = true;
  if (!hasEnded(task)) {
    if (task.gate.checks.length === 0)
      throw new Refusal(`${task.id} was added without a check; merge it when it is done`);
    return;
  }
  if (task.work && (!isSameGate(task.gate, gate) || inheritsUninspected(task))) regate(task, gate);
  else {
    task.gate = gate;
    deliver(decision, task);
  }
}

export function hasFailedInQueue(task: Task): boolean {
  const reason = endingOf(task)?.reason;
  return reason === 'merge_failed' || (reason === 'base_failing' && task.behindTarget);
}

/** Work that got as far as the queue needs no agent to try again, only the gate. */
function mergeAgain(decision: Decision, task: Task, gate: Task['gate']): void {
  if (!hasFailedInQueue(task))
    throw new Refusal(`${task.id} is escalated; \`heeler accept ${task.id}\` or retry it first`);
  decision.settle({ subject: subjects.task(task.id), state: 'acked' });
  startOver(decision, task);
  task.gate = gate;
  saveForGate(task);
}

/** Why work of this kind can never be merged, if it cannot. */
export function mergeFault(spec: Task['spec'], gate: Task['gate']): string | null {
  if (spec.sharedDir !== null) return 'it works in place, so it has no branch';
  if (spec.readOnly) return 'it is read-only';
  if (spec.target === null) return 'HEAD is detached, so it has no target branch; name one with --target';
  if (gate.checks.length === 0) return 'no check is configured; give --check, or add [[gate.checks]] to heeler.toml';
  return gate.mergeVia === 'pr' ? (gate.pullFault ?? null) : null;
}

function tell(decision: Decision, task: Task, text: string): void {
  const state = endingOf(task)?.state;
  if (state && state !== 'escalated')
    throw new Refusal(`${task.id} is ${state}; \`heeler retry ${task.id} --note TEXT\` asks for more`);
  task.messages.push({ id: task.messages.length + 1, text, request: task.lastRequest, heardBy: null });
  decision.note(task, 'told', `message: ${text}`);
}

function claim(task: Task, { attempt, blocked, text }: ActionOf<'claim'>): void {
  const { phase } = task;
  if (phase.kind !== 'running') throw new Refusal(`${task.id} has no running attempt`);
  const running = latestAttempt(task);
  if (running.role === 'reviewer')
    throw new Refusal(`${task.id} is under review, and a reviewer answers with its verdict`);
  // An attached agent lives through several attempts, and knows only the first one's number.
  if (attempt !== null && attempt !== running.number && !task.spec.attached) {
    throw new Refusal(`attempt ${attempt} of ${task.id} is over; attempt ${running.number} is running`);
  }
  phase.claim = { blocked, text };
}
