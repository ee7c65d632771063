import { type Database, OPEN_STATES, type Tables } from './tables.ts';

export type NoticeRow = Tables['notices'];

export function openNotices(database: Database): Promise<NoticeRow[]> {
  return database.selectFrom('notices').selectAll().where('state', 'in', OPEN_STATES).orderBy('seq').execute();
}

export async function countOpenNotices(database: Database): Promise<number> {
  const query = database.selectFrom('notices').select(({ fn }) => fn.countAll().as('count'));
  return Number((await query.where('state', 'in', OPEN_STATES).executeTakeFirstOrThrow()).count);
}

export async function latestNotices(database: Database, limit: number): Promise<NoticeRow[]> {
  return (await database.selectFrom('notices').selectAll().orderBy('seq', 'desc').limit(limit).execute()).reverse();
}

export function findNotice(database: Database, seq: number): Promise<NoticeRow | undefined> {
  return database.selectFrom('notices').selectAll().where('seq', '=', seq).executeTakeFirst();
}

export function noticesOf(database: Database, task: string): Promise<NoticeRow[]> {
  return database.selectFrom('notices').selectAll().where('task_id', '=', task).orderBy('seq').execute();
}
