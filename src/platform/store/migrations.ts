import { sql } from 'kysely';
import { Refusal } from '../../core/errors.ts';
import { tables } from './migrations/1-tables.ts';
import { hosts } from './migrations/2-hosts.ts';
import { leftovers } from './migrations/3-leftovers.ts';
import { phases } from './migrations/4-phases.ts';
import { trials } from './migrations/5-trials.ts';
import { search } from './migrations/6-search.ts';
import { filters } from './migrations/7-filters.ts';
import type { Migration } from './migrations/migration.ts';
import type { Database } from './tables.ts';

/** The format's version is the number of these that have run. Add to the end. */
const MIGRATIONS: Migration[] = [tables, hosts, leftovers, phases, trials, search, filters];

/** Returns the database's format, and refuses one that is newer than this program. */
export async function formatOf(database: Database): Promise<number> {
  const { rows } = await sql<{ version: number | null }>`select max(version) as version from migrations`.execute(
    database,
  );
  const found = rows[0]?.version ?? 0;
  if (found > MIGRATIONS.length)
    throw new Refusal(
      `the database has format ${found}, and this heeler reads up to ${MIGRATIONS.length}: upgrade heeler`,
    );
  return found;
}

export async function migrate(transaction: Database): Promise<void> {
  await sql`create table if not exists migrations (version integer primary key)`.execute(transaction);
  const found = await formatOf(transaction);
  for (const [index, { schema, rewriteRows }] of MIGRATIONS.entries()) {
    if (index < found) continue;
    for (const statement of Array.isArray(schema) ? schema : schema(transaction))
      await sql.raw(statement).execute(transaction);
    await rewriteRows?.(transaction);
    await sql`insert into migrations (version) values (${index + 1})`.execute(transaction);
  }
}

/** For rows that were copied from a database of an older format. */
export async function upgradeRows(transaction: Database, format: number): Promise<void> {
  for (const { rewriteRows } of MIGRATIONS.slice(format)) await rewriteRows?.(transaction);
}
