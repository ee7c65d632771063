import { sql } from 'kysely';
import type { NoticeKind } from '../../core/notice.ts';
import type { TaskState } from '../../core/task/phase.ts';
import type { Task } from '../../core/task/task.ts';
import { type NoticeRow, noticesFor } from './notices.ts';
import { matching } from './search-index.ts';
import { type Database, OPEN_STATES, type Tables } from './tables.ts';
import { parsed } from './tasks.ts';
import { termsOf } from './words.ts';

// Queries that read a limited part of the history, however long it is.

export interface Search {
  states?: TaskState[];
  team?: string;
  agent?: string;
  repo?: string;
  /** Words of the id or the prompt. */
  text?: string;
  beforeSeq?: number;
}

/** Newest first. */
export async function searchTasks(database: Database, search: Search, limit: number): Promise<Task[]> {
  const { states, text, beforeSeq = Number.MAX_SAFE_INTEGER } = search;
  // The page is chosen from the indexes, so that only its own bodies are read.
  let filtered = database.selectFrom('tasks').select('seq').where('seq', '<', beforeSeq);
  const columns = (['team', 'agent', 'repo'] as const).filter((column) => search[column] !== undefined);
  for (const column of columns) filtered = filtered.where(column, '=', search[column] ?? '');
  if (states) filtered = filtered.where('state', 'in', states);

  const among = states || columns.length > 0 ? filtered : undefined;
  const page = text?.trim()
    ? await matching(database, termsOf(text), { among, beforeSeq, limit })
    : filtered.orderBy('seq', 'desc').limit(limit);
  if (Array.isArray(page) && page.length === 0) return [];
  const query = database.selectFrom('tasks').select('body').where('seq', 'in', page);
  return parsed(await query.orderBy('seq', 'desc').execute());
}

/** The tasks that have ended since that time, and had an attempt. The latest to end come first. */
export async function tasksThatRanUntil(
  database: Database,
  time: number,
  limit: number,
  repo?: string,
): Promise<Task[]> {
  const query = database
    .selectFrom('tasks')
    .select('body')
    .where('ended_at', '>=', time)
    // Inside the text of a JSON string the quotes would be escaped, so only the task's own field matches.
    .where('body', 'not like', '%"attempts":[]%')
    .$if(repo !== undefined, (all) => all.where('repo', '=', repo ?? ''));
  return parsed(await query.orderBy('ended_at', 'desc').limit(limit).execute());
}

/** Takes at most a thousand ids, since they go in one query. */
export async function journalEntries(database: Database, ids: string[], types: string[]): Promise<Tables['journal'][]> {
  if (ids.length === 0) return [];
  const query = database.selectFrom('journal').selectAll().where('task_id', 'in', ids);
  // The concatenation keeps the planner off the index of types, which would lead it through the whole history.
  return query.where(sql`type || ''`, 'in', types).orderBy('seq').execute();
}

export async function countTasks(database: Database, state: TaskState, repo?: string): Promise<number> {
  const query = database
    .selectFrom('tasks')
    .select(({ fn }) => fn.countAll().as('count'))
    .$if(repo !== undefined, (all) => all.where(sql`repo || ''`, '=', repo));
  return Number((await query.where('state', '=', state).executeTakeFirstOrThrow()).count);
}

/** It steps from one repository to the next in the index, instead of reading every task. */
export async function reposWithTasks(database: Database): Promise<string[]> {
  const { rows } = await sql<{ repo: string }>`with recursive found (repo) as (
      select min(repo) from tasks
      union all select (select min(repo) from tasks where repo > found.repo) from found where repo is not null
    ) select repo from found where repo is not null`.execute(database);
  return rows.map(({ repo }) => repo);
}

export async function tasksWithOpenNotices(database: Database): Promise<Task[]> {
  const open = database.selectFrom('notices').select('task_id').where('state', 'in', OPEN_STATES);
  return parsed(await database.selectFrom('tasks').select('body').where('id', 'in', open).execute());
}

/** The oldest open notices of those kinds, and how many there are in all. */
export async function oldestOpenNotices(
  database: Database,
  kinds: NoticeKind[],
  limit: number,
  repo?: string,
): Promise<{ rows: NoticeRow[]; total: number }> {
  const open = noticesFor(database, repo).where('state', 'in', OPEN_STATES).where('kind', 'in', kinds);
  const { count } = await open.select(({ fn }) => fn.countAll().as('count')).executeTakeFirstOrThrow();
  return { rows: await open.selectAll().orderBy('seq').limit(limit).execute(), total: Number(count) };
}
