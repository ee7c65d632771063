import type { Decision } from '../decision.ts';
import { newJob } from '../jobs.ts';
import type { GateConfig } from './checks.ts';
import { type Ending, type Role, roleOf, type Slot, slotOf, type TaskState } from './phase.ts';
import type { Task } from './task.ts';

/** Gives up the slot, and joins the line once all those that the task follows are done. */
export function requeue(task: Task, role: Role = 'worker'): void {
  if (task.openedBy) task.phase = { kind: 'waiting' };
  // An attached agent is running already, and waits for no slot.
  else if (task.spec.attached && role === 'worker') prepare(task, null);
  else task.phase = task.parents.every(({ result }) => result) ? { kind: 'queued', role } : { kind: 'waiting' };
}

export function requeueAfter(decision: Decision, task: Task, delay: number): void {
  const job = newJob(task, { kind: 'backoff' }, decision.now + delay);
  task.phase = { kind: 'backoff', job, role: roleOf(task), ending: null };
}

export function prepare(task: Task, slot: Slot | null): void {
  task.phase = { kind: 'preparing', job: newJob(task, { kind: 'prepare' }), slot, ending: null };
}

/** Saves the work on its way to the gate or, without `inspect`, past it. */
export function saveForGate(task: Task, inspect = true): void {
  const job = newJob(task, { kind: 'save', inspect });
  task.phase = { kind: 'saving', job, slot: slotOf(task), ending: null, shownAs: 'checking' };
}

/** Saves work that is not finished: its agent has died, or the task is ending. */
export function saveUnfinished(task: Task, shownAs: TaskState, ending: Ending | null): void {
  const job = newJob(task, { kind: 'save', inspect: false });
  task.phase = { kind: 'saving', job, slot: slotOf(task), ending, shownAs };
}

/** Takes work that has passed one gate through another. What a person has accepted stays accepted. */
export function regate(task: Task, gate: GateConfig): void {
  task.gate = gate;
  if (task.overall !== 'ACCEPTED') task.overall = null;
  saveForGate(task);
}
