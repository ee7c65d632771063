import type { Decision } from '../decision.ts';
import { issue } from '../jobs.ts';
import type { Task, TaskJob } from './task.ts';

export function owe(task: Task, job: TaskJob): void {
  issue(task, task.id, job);
}

/** Gives up the slot, and joins the line once all those that the task follows are done. */
export function requeue(task: Task): void {
  task.state = task.parents.every((parent) => parent.result) ? 'queued' : 'waiting';
  task.slot = null;
  task.job = null;
  if (!task.spec.attached || task.needs === 'reviewer') return;
  // Its agent is running already, and waits for no slot.
  task.state = 'running';
  owe(task, { kind: 'prepare' });
}

export function requeueAfter(decision: Decision, task: Task, delay: number): void {
  task.state = 'waiting';
  task.slot = null;
  issue(task, task.id, { kind: 'backoff' }, decision.now + delay);
}
