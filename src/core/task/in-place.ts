import { lastWorker, type Task, type Work } from './task.ts';
import { writesOf } from './writes.ts';

/** Whether heeler knows that the task has changed nothing. Where it does not know, only the checks can tell. */
export function hasDoneNothing(task: Task, work: Work): boolean {
  if (task.spec.sharedDir === null) return work.fileCount === 0;
  // Then any change in the directory is someone else's.
  if (writesOf(task).length === 0) return true;
  // An agent that another program started may work anywhere, so an unchanged directory shows nothing.
  if (lastWorker(task)?.activity?.isExternal) return false;
  return work.fileCount === 0 && !work.unattributed && !work.elsewhere?.length;
}
