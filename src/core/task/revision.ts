import { Refusal } from '../errors.ts';
import { endedAtOf, stateOf } from './phase.ts';
import { mergedCommit, type Task } from './task.ts';

/**
 * Names the state that a person decides on. It changes when the task ends and when it is set going again, but not at
 * each step in between, so a message to a task that has gone from running to checking still arrives.
 */
export function revisionOf(task: Task): string {
  const endedAt = endedAtOf(task);
  return endedAt === null ? `open-${task.retriedAt}` : `${stateOf(task)}-${endedAt}`;
}

export function refuseIfMovedOn(task: Task, revision: string | undefined): void {
  if (revision === undefined || revisionOf(task) === revision) return;
  const now = `${stateOf(task)}${revision.startsWith(stateOf(task)) ? ' again' : ''}${mergedCommit(task) ? ', and merged' : ''}`;
  throw new Refusal(`${task.id} has moved on since you looked, so nothing was done: it is now ${now}`);
}
