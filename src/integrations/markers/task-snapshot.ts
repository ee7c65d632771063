import type { TaskRecords } from '../../app/operations/services.ts';
import { stateOf } from '../../core/task/phase.ts';
import { type Attempt, type Task, workersOf } from '../../core/task/task.ts';
import type { NoticeRow } from '../../platform/store/notices.ts';
import { OPEN_STATES } from '../../platform/store/tables.ts';
import { findTasks } from '../../platform/store/tasks.ts';

/** The notice of an ending, and the attempt that it is about. */
export interface EndingNotice extends NoticeRow {
  attempt: Attempt | undefined;
  isOpen: boolean;
}

/** What the database says of one id. */
export interface TaskSnapshot {
  id: string;
  /** Undefined if the id is new to heeler. */
  task: Task | undefined;
  notices: EndingNotice[];
}

export interface KnownSnapshot extends TaskSnapshot {
  task: Task;
}

export function isKnown(snapshot: TaskSnapshot): snapshot is KnownSnapshot {
  return snapshot.task !== undefined;
}

/** Takes at most a few hundred ids, since they go in one query. */
export async function snapshotsOf({ engine, database }: TaskRecords, ids: string[]): Promise<TaskSnapshot[]> {
  // Between two decisions, so that a task and its notices agree.
  const { tasks, rows } = await engine.between(async () => {
    const tasks = await findTasks(database, ids);
    const known = tasks.map(({ id }) => id);
    const query = database.selectFrom('notices').selectAll().where('kind', 'in', ['done', 'escalated']).orderBy('seq');
    return { tasks, rows: known.length > 0 ? await query.where('task_id', 'in', known).execute() : [] };
  });
  const byId = new Map(tasks.map((task) => [task.id.toLowerCase(), task]));
  return ids.map((id) => {
    const task = byId.get(id.toLowerCase());
    const notices = rows
      .filter(({ task_id }) => task_id === task?.id)
      .map((row) => ({
        ...row,
        attempt: task && workersOf(task).findLast(({ startedAt }) => startedAt <= row.created_at),
        isOpen: OPEN_STATES.includes(row.state),
      }));
    return { id: task?.id ?? id, task, notices };
  });
}

/** The open notices that should have a `.done` file. An escalation of the same attempt cancels one. */
export function completions({ task, notices }: TaskSnapshot): EndingNotice[] {
  const escalated = task && stateOf(task) === 'escalated' ? notices.at(-1) : undefined;
  return notices.filter(
    ({ kind, isOpen, attempt }) =>
      kind === 'done' && isOpen && !(escalated && attempt?.marker === escalated.attempt?.marker),
  );
}
