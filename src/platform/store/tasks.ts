import { sql } from 'kysely';
import { endedAtOf } from '../../core/task/phase.ts';
import type { Task } from '../../core/task/task.ts';
import { type Database, inBatches, isSqlite, OPEN_STATES, type Tables } from './tables.ts';

export function parsed(rows: { body: string }[]): Task[] {
  return rows.map(({ body }) => JSON.parse(body));
}

/** Finds ids in any letter case. Unknown ones are left out. */
export async function findTasks(database: Database, ids: string[]): Promise<Task[]> {
  const found: Task[] = [];
  for (const batch of inBatches([...new Set(ids.map((id) => id.toLowerCase()))])) {
    const rows = await database.selectFrom('tasks').select('body').where(sql`lower(id)`, 'in', batch).execute();
    found.push(...parsed(rows));
  }
  return found;
}

/** In any letter case. No id starts with nothing. */
export async function idsStartingWith(database: Database, prefix: string, limit: number): Promise<string[]> {
  if (!/^[\w.-]+$/.test(prefix)) return [];
  const start = prefix.toLowerCase();
  // SQLite finds a range in its index. PostgreSQL orders text by the database's language, where no range is safe.
  const condition = isSqlite(database)
    ? sql<boolean>`lower(id) >= ${start} and lower(id) < ${`${start}~`}`
    : sql<boolean>`starts_with(lower(id), ${start})`;
  const starts = database.selectFrom('tasks').select('id').where(condition);
  return (await starts.limit(limit).execute()).map(({ id }) => id).sort();
}

/** The tasks that these rows refer to, by id. */
export async function tasksOfRows(
  database: Database,
  rows: { task_id: string | null }[],
): Promise<Map<string | null, Task>> {
  const ids = rows.flatMap(({ task_id }) => task_id ?? []);
  return new Map((await findTasks(database, ids)).map((task) => [task.id, task]));
}

export async function promptOf(database: Database, id: string): Promise<string> {
  return (await database.selectFrom('prompts').select('text').where('task_id', '=', id).executeTakeFirstOrThrow()).text;
}

export function journalOf(database: Database, id: string): Promise<Tables['journal'][]> {
  return database.selectFrom('journal').selectAll().where('task_id', '=', id).orderBy('seq').execute();
}

/** The tasks of the latest deaths. */
export async function tasksWithDeaths(database: Database, limit: number): Promise<Task[]> {
  const deaths = database
    .selectFrom('journal')
    .select('task_id')
    .where('type', '=', 'death')
    .orderBy('at', 'desc')
    .limit(limit);
  return [...(await tasksOfRows(database, await deaths.execute())).values()];
}

/** Tasks that are done or cancelled, ended before that time, and have no open notice. In the order of ending. */
export async function expiredTasks(
  database: Database,
  endedBefore: number,
  after: Task | undefined,
  limit: number,
): Promise<Task[]> {
  const openNotices = database
    .selectFrom('notices')
    .select('task_id')
    .where('state', 'in', OPEN_STATES)
    .where('task_id', 'is not', null);
  const query = database
    .selectFrom('tasks')
    .select('body')
    // The concatenation keeps the planner off the index of states, which would lead it through the whole history.
    .where(sql`state || ''`, 'in', ['done', 'cancelled'])
    .where('ended_at', '<=', endedBefore)
    .where(sql<boolean>`(ended_at, seq) > (${(after && endedAtOf(after)) ?? 0}, ${after?.seq ?? 0})`)
    .where('id', 'not in', openNotices);
  return parsed(await query.orderBy('ended_at').orderBy('seq').limit(limit).execute());
}

/** Their prompts, journals and notices go with them. One that was retried meanwhile stays. */
export async function deleteTasks(database: Database, ids: string[], endedBefore: number): Promise<void> {
  for (const batch of inBatches(ids)) {
    await database.deleteFrom('tasks').where('id', 'in', batch).where('ended_at', '<=', endedBefore).execute();
  }
}

/** Whether any task was added on that host, is pinned to it, or has run there. */
export async function namesHost(database: Database, host: string): Promise<boolean> {
  const query = database
    .selectFrom('tasks')
    .select('id')
    .where((eb) => eb.or(['home', 'pin', 'host'].map((key) => eb('body', 'like', `%"${key}":"${host}"%`))));
  return (await query.limit(1).executeTakeFirst()) !== undefined;
}
