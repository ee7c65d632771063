import { setImmediate as yieldToEventLoop } from 'node:timers/promises';
import { sql } from 'kysely';
import type { NoticeKind } from '../../core/notice.ts';
import type { TaskState } from '../../core/task/phase.ts';
import type { Task } from '../../core/task/task.ts';
import type { NoticeRow } from './notices.ts';
import { type Database, OPEN_STATES } from './tables.ts';
import { parsed } from './tasks.ts';

// Queries that read a limited part of the history, however long it is.

export interface Search {
  states?: TaskState[];
  team?: string;
  /** Part of the id, or of the start of the prompt. */
  text?: string;
  beforeSeq: number;
}

const SEARCHED_CHARACTERS = 500;
/** SQLite blocks the daemon while it reads, so prompts are searched this many at a time. */
const SEARCH_BATCH = 1_000;

/** Newest first. */
export async function searchTasks(database: Database, search: Search, limit: number): Promise<Task[]> {
  if (!search.text) return pageOf(database, search, limit);
  const found: Task[] = [];
  for (let { beforeSeq } = search; ; await yieldToEventLoop()) {
    const older = database.selectFrom('tasks').select('seq').where('seq', '<', beforeSeq).orderBy('seq', 'desc');
    const last = await older
      .limit(1)
      .offset(SEARCH_BATCH - 1)
      .executeTakeFirst();
    found.push(...(await pageOf(database, { ...search, beforeSeq }, limit - found.length, last?.seq)));
    if (!last || found.length === limit) return found;
    beforeSeq = last.seq;
  }
}

async function pageOf(database: Database, search: Search, limit: number, fromSeq?: number): Promise<Task[]> {
  const { states, team, text, beforeSeq } = search;
  // The page is chosen from the indexes, so that only its own bodies are read.
  let page = database.selectFrom('tasks').select('seq').where('seq', '<', beforeSeq);
  if (fromSeq !== undefined) page = page.where('seq', '>=', fromSeq);
  if (states) page = page.where('state', 'in', states);
  if (team !== undefined) page = page.where('team', '=', team);
  if (text) {
    const pattern = `%${text.replace(/[!%_]/g, '!$&')}%`;
    const searched = sql`task_id || ' ' || substr(text, 1, ${sql.lit(SEARCHED_CHARACTERS)})`;
    page = page.where(
      sql<boolean>`(select lower(${searched}) from prompts where task_id = tasks.id) like lower(${pattern}) escape '!'`,
    );
  }
  const query = database
    .selectFrom('tasks')
    .select('body')
    .where('seq', 'in', page.orderBy('seq', 'desc').limit(limit));
  return parsed(await query.orderBy('seq', 'desc').execute());
}

/** The latest to end come first. */
export async function tasksEndedSince(database: Database, time: number, limit: number): Promise<Task[]> {
  const query = database.selectFrom('tasks').select('body').where('ended_at', '>=', time);
  return parsed(await query.orderBy('ended_at', 'desc').limit(limit).execute());
}

export async function countTasks(database: Database, state: TaskState): Promise<number> {
  const query = database.selectFrom('tasks').select(({ fn }) => fn.countAll().as('count'));
  return Number((await query.where('state', '=', state).executeTakeFirstOrThrow()).count);
}

/** The oldest open notices of those kinds, and how many there are in all. */
export async function oldestOpenNotices(
  database: Database,
  kinds: NoticeKind[],
  limit: number,
): Promise<{ rows: NoticeRow[]; total: number }> {
  const open = database.selectFrom('notices').where('state', 'in', OPEN_STATES).where('kind', 'in', kinds);
  const { count } = await open.select(({ fn }) => fn.countAll().as('count')).executeTakeFirstOrThrow();
  return { rows: await open.selectAll().orderBy('seq').limit(limit).execute(), total: Number(count) };
}
