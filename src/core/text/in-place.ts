import type { Task } from '../task/task.ts';
import { listed, plural } from './format.ts';

/** The changes of work in place that its count of files leaves out. */
export function inPlaceLines({ work }: Task): string[] {
  const { elsewhere = [], unattributed = 0 } = work ?? {};
  return [
    ...(unattributed > 0
      ? [`Not known to be its own, as other tasks work there: ${plural(unattributed, 'file')}`]
      : []),
    ...(elsewhere.length > 0 ? [`Changed elsewhere: ${listed(elsewhere)}`] : []),
  ];
}
