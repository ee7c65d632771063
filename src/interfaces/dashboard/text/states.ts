import type { TaskState } from '../../../core/task/phase.ts';

/** How the page groups the states of the tasks that have not ended. */
export const AT_WORK: TaskState[] = ['running', 'checking', 'merging', 'in_review'];
export const WAITING: TaskState[] = ['queued', 'waiting'];

/** The choices of the list of tasks, by their `state` in the address. */
export const STATE_FILTERS = {
  '': 'All',
  [AT_WORK.join()]: 'At work',
  [WAITING.join()]: 'Waiting',
  escalated: 'Escalated',
  done: 'Done',
  cancelled: 'Cancelled',
};
