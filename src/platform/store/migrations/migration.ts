import type { Database } from '../tables.ts';

/** The step from one format to the next. It must work on SQLite and on PostgreSQL. */
export interface Migration {
  /** Changes to the tables, in SQL. */
  schema: string[];
  /** Changes to what the rows hold. */
  rewriteRows?(transaction: Database): Promise<void>;
}

const PAGE = 500;

export async function rewriteTasks<Row>(database: Database, rewrite: (row: Row) => object): Promise<void> {
  for (let after = -1; ; ) {
    const query = database.selectFrom('tasks').select(['seq', 'body']).where('seq', '>', after);
    const page = await query.orderBy('seq').limit(PAGE).execute();
    if (page.length === 0) return;
    for (const { seq, body } of page) {
      const rewritten = JSON.stringify(await rewrite(JSON.parse(body)));
      await database.updateTable('tasks').set({ body: rewritten }).where('seq', '=', seq).execute();
      after = seq;
    }
  }
}
