import type { Database } from '../tables.ts';

/** The step from one format to the next. It must work on SQLite and on PostgreSQL. */
export interface Migration {
  /** Changes to the tables, in SQL. */
  schema: string[];
  /** Changes to what the rows hold. */
  rewriteRows?(transaction: Database): Promise<void>;
}
