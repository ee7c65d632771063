import { type RawBuilder, type SelectQueryBuilder, sql } from 'kysely';
import { type Database, inBatches, isSqlite, type Tables } from './tables.ts';
import { type Term, wordsOf } from './words.ts';

// The words of each task's id and prompt, by its `seq`: in FTS5 on SQLite, and under a GIN index on PostgreSQL.

/** A tsvector holds up to 1 MiB, so a long prompt takes several rows. */
const WORDS_A_ROW = 4_000;
/** A prompt may be 4 MiB. */
const PROMPTS_A_PAGE = 100;
const FEW_TASKS = 1_000;
const FEW_WORDS = 30;

interface Page {
  /** A query for the only tasks that may be found. */
  among?: SelectQueryBuilder<Tables, 'tasks', { seq: number }>;
  beforeSeq: number;
  limit: number;
}

export interface Prompt {
  seq: number;
  id: string;
  text: string;
}

export async function indexPrompts(transaction: Database, prompts: Prompt[]): Promise<void> {
  const entries = prompts.map(({ seq, id, text }) => ({ seq, words: wordsOf(`${id} ${text}`) }));
  if (isSqlite(transaction)) {
    for (const batch of inBatches(entries)) {
      const rows = batch.map(({ seq, words }) => sql`(${seq}, ${words.join(' ')})`);
      await sql`insert into search (rowid, words) values ${sql.join(rows)}`.execute(transaction);
    }
    return;
  }
  const rows = entries.flatMap(({ seq, words }) =>
    [...inBatches(words, WORDS_A_ROW)].map(
      (some) => sql`(${seq}, array_to_tsvector(string_to_array(${some.join(' ')}, ' ')))`,
    ),
  );
  for (const batch of inBatches(rows))
    await sql`insert into search (seq, words) values ${sql.join(batch)}`.execute(transaction);
}

export async function rebuildSearchIndex(transaction: Database): Promise<void> {
  await sql`delete from search`.execute(transaction);
  const prompts = transaction.selectFrom('tasks').innerJoin('prompts', 'task_id', 'id').select(['seq', 'id', 'text']);
  for (let after: number | undefined = Number.MIN_SAFE_INTEGER; after !== undefined; ) {
    const page: Prompt[] = await prompts.where('seq', '>', after).orderBy('seq').limit(PROMPTS_A_PAGE).execute();
    await indexPrompts(transaction, page);
    after = page.at(-1)?.seq;
  }
}

/** The `seq` of the newest tasks that have all the terms. */
export async function matching(database: Database, terms: Term[], page: Page): Promise<number[]> {
  if (terms.length === 0) return [];
  return (isSqlite(database) ? matchingInSqlite : matchingInPostgres)(database, terms, page);
}

async function matchingInSqlite(database: Database, terms: Term[], page: Page): Promise<number[]> {
  const query = (await Promise.all(terms.map((term) => phraseFor(database, term)))).join(' AND ');
  const { rows } = await sql<{ seq: number }>`select rowid as seq from search
    where search match ${query} and rowid < cast(${page.beforeSeq} as integer) ${await narrowing(page)}
    order by rowid desc limit ${page.limit}`.execute(database);
  return rows.map(({ seq }) => seq);
}

/** FTS5 reads every match of a prefix, but stops early for whole words. So a prefix of few words becomes those words. */
async function phraseFor(database: Database, { word, isPrefix }: Term): Promise<string> {
  if (!isPrefix) return `"${word}"`;
  const firstFrom = (start: RawBuilder<unknown>): RawBuilder<unknown> =>
    sql`select term from search_words where term >= ${start} and term <= ${`${word}\u{10ffff}`} limit 1`;
  const { rows } = await sql<{ term: string }>`with recursive found (term) as (
      select (${firstFrom(sql.val(word))})
      union all select (${firstFrom(sql`found.term || char(1)`)}) from found where term is not null
    ) select term from found where term is not null limit ${FEW_WORDS + 1}`.execute(database);
  const isFew = rows.length > 0 && rows.length <= FEW_WORDS;
  return isFew ? `(${rows.map(({ term }) => `"${term}"`).join(' OR ')})` : `"${word}"*`;
}

/** A few tasks are quickest to list once. If there are many, it is quicker to test each match until the page is full. */
async function narrowing({ among }: Page): Promise<RawBuilder<unknown>> {
  if (!among) return sql``;
  const hasMany = await among.limit(1).offset(FEW_TASKS).executeTakeFirst();
  // The plus keeps SQLite from searching the index once for each of those tasks.
  return hasMany ? sql`and exists ${among.where(sql<boolean>`seq = search.rowid`)}` : sql`and +rowid in ${among}`;
}

async function matchingInPostgres(database: Database, terms: Term[], page: Page): Promise<number[]> {
  let query = page.among ?? database.selectFrom('tasks').select('seq');
  for (const { word, isPrefix } of terms) {
    const term = `'${word}'${isPrefix ? ':*' : ''}`;
    query = query.where(sql<boolean>`seq in (select seq from search where words @@ ${term}::tsquery)`);
  }
  const rows = await query.where('seq', '<', page.beforeSeq).orderBy('seq', 'desc').limit(page.limit).execute();
  return rows.map(({ seq }) => seq);
}
