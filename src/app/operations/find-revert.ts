import { commitOf, mergedCommit, originOf, type Task } from '../../core/task/task.ts';
import type { Database } from '../../platform/store/tables.ts';
import { findTasks } from '../../platform/store/tasks.ts';

const LONGEST_ID = 80;

/** The two commits between which a merged task's own change lies. */
export function rangeOf(task: Task): [string, string] {
  const { merged } = task;
  return (merged && 'range' in merged && merged.range) || [originOf(task).base, commitOf(task)];
}

/** The task that was added to revert this one's latest merge, if there is one, and else the id to give it. */
export async function findRevert(database: Database, task: Task): Promise<{ earlier?: Task; freeId: string }> {
  const [name, [, to]] = [`revert-${task.id}`.slice(0, LONGEST_ID - 8), rangeOf(task)];
  // A task that was retried can be merged, and so reverted, more than once.
  const longName = `${name}-${to.slice(0, 7)}`;
  const known = await findTasks(database, [name, longName]);
  return { earlier: known.find((each) => each.spec.reverts?.to === to), freeId: known.length > 0 ? longName : name };
}

/** The revert that keeps a merged task's work off its target. One that was itself reverted does not. */
export async function revertInForce(database: Database, task: Task): Promise<Task | null> {
  const revert = mergedCommit(task) && (await findRevert(database, task)).earlier;
  if (!revert || !mergedCommit(revert)) return null;
  const undoing = (await findRevert(database, revert)).earlier;
  return undoing && mergedCommit(undoing) ? revertInForce(database, undoing) : revert;
}
