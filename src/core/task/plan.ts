import type { Decision } from '../decision.ts';
import { act } from './actions.ts';
import { endingOf, stateOf } from './phase.ts';
import type { Task } from './task.ts';

/** Starts the name of a plan that came through a pipe. Such a plan is a new one each time. */
export const PIPED_PLAN = 'standard input ';

/** Its item may become a task again, so that a cancelled plan can be added with other flags. */
export function mayBeAddedAgain(task: Task): boolean {
  return Boolean(task.wasCancelledWithPlan) && stateOf(task) === 'cancelled';
}

/** Cancels the tasks together, so that none escalates because the one before it was cancelled. */
export function cancelPlan(decision: Decision, ids: string[], request: string): void {
  const open = ids.filter((id) => (endingOf(decision.read(id))?.state ?? 'escalated') === 'escalated');
  for (const id of followersFirst(decision, open)) {
    decision.task(id).wasCancelledWithPlan = true;
    act(decision, { task: id, action: { kind: 'cancel' } }, request);
  }
}

function followersFirst(decision: Decision, ids: string[]): string[] {
  const followers = new Map(ids.map((id) => [id, 0]));
  const parentsOf = (id: string): string[] =>
    decision.read(id).parents.flatMap((parent) => (followers.has(parent.id) ? parent.id : []));
  for (const parent of ids.flatMap(parentsOf)) followers.set(parent, (followers.get(parent) ?? 0) + 1);
  const order = ids.filter((id) => followers.get(id) === 0);
  for (const id of order) {
    for (const parent of parentsOf(id)) {
      const left = (followers.get(parent) ?? 0) - 1;
      followers.set(parent, left);
      if (left === 0) order.push(parent);
    }
  }
  return order;
}
