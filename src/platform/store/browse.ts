import { type SelectQueryBuilder, sql } from 'kysely';
import type { NoticeKind } from '../../core/notice.ts';
import type { TaskState } from '../../core/task/phase.ts';
import type { Task } from '../../core/task/task.ts';
import { type NoticeRow, openNoticesFor } from './notices.ts';
import { matching } from './search-index.ts';
import { type Database, OPEN_STATES, type Tables } from './tables.ts';
import { parsed } from './tasks.ts';
import { termsOf } from './words.ts';

// Queries that read a limited part of the history, however long it is.

export interface Filter {
  states?: TaskState[];
  team?: string;
  agent?: string;
  repo?: string;
  beforeSeq?: number;
}

export interface Search extends Filter {
  /** Words of the id or the prompt. */
  text?: string;
}

const FILTER_COLUMNS = ['team', 'agent', 'repo'] as const;

/** A page is chosen from the indexes, so that only its own bodies are read. */
function seqsOf(database: Database, filter: Filter): SelectQueryBuilder<Tables, 'tasks', { seq: number }> {
  const { states, beforeSeq = Number.MAX_SAFE_INTEGER } = filter;
  // Most tasks are done, so any other state narrows the most. The concatenation keeps the planner on its index.
  const isNarrow = states !== undefined && !states.includes('done');
  let query = database.selectFrom('tasks').select('seq').where('seq', '<', beforeSeq);
  for (const column of FILTER_COLUMNS.filter((name) => filter[name] !== undefined))
    query = query.where(isNarrow ? sql`${sql.ref(column)} || ''` : sql.ref(column), '=', filter[column]);
  if (!states) return query;
  // PostgreSQL refuses an empty list.
  return query.where((eb) => (states.length > 0 ? eb('state', 'in', states) : eb.lit(false)));
}

/** The next rows after `afterSeq`, oldest first. */
export function taskRowsAfter(
  database: Database,
  filter: Filter,
  afterSeq: number,
  limit: number,
): Promise<Pick<Tables['tasks'], 'id' | 'seq' | 'body'>[]> {
  const page = seqsOf(database, filter).where('seq', '>', afterSeq).orderBy('seq').limit(limit);
  return database.selectFrom('tasks').select(['id', 'seq', 'body']).where('seq', 'in', page).orderBy('seq').execute();
}

/** The `seq` of the newest task that is not among the newest `count`. */
export async function seqBeyondNewest(database: Database, filter: Filter, count: number): Promise<number | undefined> {
  return (await seqsOf(database, filter).orderBy('seq', 'desc').limit(1).offset(count).executeTakeFirst())?.seq;
}

/** Newest first. */
export async function searchTasks(database: Database, search: Search, limit: number): Promise<Task[]> {
  const { states, text, beforeSeq = Number.MAX_SAFE_INTEGER } = search;
  const filtered = seqsOf(database, search);
  const among = states || FILTER_COLUMNS.some((column) => search[column] !== undefined) ? filtered : undefined;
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
  const open = openNoticesFor(database, repo).where('kind', 'in', kinds);
  const { count } = await open.select(({ fn }) => fn.countAll().as('count')).executeTakeFirstOrThrow();
  return { rows: await open.selectAll().orderBy('seq').limit(limit).execute(), total: Number(count) };
}
