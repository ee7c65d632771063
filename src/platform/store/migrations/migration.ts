import type { Database, Tables } from '../tables.ts';

/** The step from one format to the next. It must work on SQLite and on PostgreSQL. */
export interface Migration {
  /** Changes to the tables, in SQL. */
  schema: string[] | ((database: Database) => string[]);
  /** Changes to what the rows hold. */
  rewriteRows?(transaction: Database): Promise<void>;
}

const PAGE = 500;

export function rewriteTasks<Row>(database: Database, rewrite: (row: Row) => object): Promise<void> {
  return updateTasks(database, async (row: Row) => ({ body: JSON.stringify(await rewrite(row)) }));
}

/** Sets the columns that `columnsOf` gives for each task's body. */
export async function updateTasks<Row>(
  database: Database,
  columnsOf: (row: Row) => Partial<Tables['tasks']> | Promise<Partial<Tables['tasks']>>,
): Promise<void> {
  for (let after = -1; ; ) {
    const query = database.selectFrom('tasks').select(['seq', 'body']).where('seq', '>', after);
    const page = await query.orderBy('seq').limit(PAGE).execute();
    if (page.length === 0) return;
    for (const { seq, body } of page) {
      const columns = await columnsOf(JSON.parse(body));
      await database.updateTable('tasks').set(columns).where('seq', '=', seq).execute();
      after = seq;
    }
  }
}
