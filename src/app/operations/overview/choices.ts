import { hasFailedInQueue, mergeFault } from '../../../core/task/actions.ts';
import { isSettled, type Task } from '../../../core/task/task.ts';

export const CHOICES = ['retry', 'accept', 'merge', 'tell', 'cancel'] as const;
export type Choice = (typeof CHOICES)[number];

/** The actions that are worth offering for a task as it stands. The core still has the last word on each. */
export function choicesOf(task: Task): Choice[] {
  const { state, ending, work, spec, gate, merged } = task;
  const isEscalated = state === 'escalated' && isSettled(task);

  const hasChanges = (work?.fileCount ?? 0) > 0;
  const awaitsMerge = ending
    ? (state === 'done' && hasChanges) || (isEscalated && hasFailedInQueue(task))
    : !spec.merge;
  const offered: Record<Choice, boolean> = {
    retry: isSettled(task),
    accept: isEscalated && work !== null,
    merge: awaitsMerge && !merged && mergeFault(spec, gate) === null,
    tell: ending === null,
    cancel: ending === null || isEscalated,
  };
  return CHOICES.filter((choice) => offered[choice]);
}
