import { type Task, workersOf } from '../../../core/task/task.ts';
import type { Database } from '../../../platform/store/tables.ts';
import { parsed } from '../../../platform/store/tasks.ts';
import { isWithin } from '../../sandbox/paths.ts';

/** Whether another task has worked in place in `dir`, above it or below it, since this task's first attempt began. */
export async function hasNeighbours(database: Database, task: Task, dir: string): Promise<boolean> {
  const since = task.attempts[0]?.startedAt ?? task.createdAt;
  const rows = await database
    .selectFrom('tasks')
    .select('body')
    .where(({ eb, or }) => or([eb('live', '=', 1), eb('ended_at', '>', since)]))
    .where('id', '!=', task.id)
    .execute();
  return parsed(rows).some((other) => {
    const { sharedDir, home } = other.spec;
    const isNear = sharedDir !== null && (isWithin(sharedDir, dir) || isWithin(dir, sharedDir));
    return isNear && home === task.spec.home && workersOf(other).some(({ endedAt }) => (endedAt ?? Infinity) > since);
  });
}
