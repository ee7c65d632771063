import { sql } from 'kysely';
import { Refusal } from '../core/errors.ts';
import type { Database } from './tables.ts';

/** The format's version is the number of these that have run. Add to the end, in SQL that PostgreSQL reads too. */
const MIGRATIONS: string[][] = [
  [
    `create table tasks (id text primary key, seq bigint not null unique, state text not null, live integer not null,
       team text, ended_at bigint, body text not null)`,
    // On macOS, ids that differ only in case would share a worktree.
    'create unique index tasks_by_folded_id on tasks (lower(id))',
    'create index tasks_by_state on tasks (state, seq)',
    'create index tasks_by_ending on tasks (ended_at)',
    'create index tasks_by_life on tasks (live)',
    'create table prompts (task_id text primary key references tasks on delete cascade, text text not null)',
    'create table entities (kind text not null, name text not null, body text not null, primary key (kind, name))',
    `create table journal (task_id text not null references tasks on delete cascade, seq integer not null,
       at bigint not null, type text not null, text text not null, primary key (task_id, seq))`,
    'create index journal_by_type on journal (type, at)',
    `create table notices (seq bigint primary key, kind text not null, subject text not null,
       task_id text references tasks on delete cascade, state text not null, text text not null,
       created_at bigint not null, settled_at bigint, repo text, agent text, team text, owners text)`,
    'create index notices_by_state on notices (state, seq)',
    'create index notices_by_subject on notices (subject, state)',
    'create index notices_by_task on notices (task_id)',
    `create table audit (id text primary key, at bigint not null, task_id text not null, attempt_id text, team text,
       repo text not null, kind text not null, tool text not null, outcome text not null, file text, command text)`,
    'create index audit_by_time on audit (at)',
    'create index audit_by_task on audit (task_id, at)',
    'create index audit_by_file on audit (file, at)',
    'create index audit_by_team on audit (team, at)',
    `create table tallies (day integer not null, agent text not null, team text not null, metric text not null,
       count bigint not null, sum double precision not null, primary key (day, agent, team, metric))`,
    'create table sessions (id text primary key, task_id text, updated_at bigint not null, body text not null)',
    'create index sessions_by_task on sessions (task_id, updated_at)',
  ],
  [
    'create table decisions (revision bigint primary key, body text not null)',
    'create table logs (id text primary key, task_id text not null, at double precision not null, body text not null)',
    'create index logs_by_task on logs (task_id, at)',
    'create index tasks_by_team on tasks (team, seq)',
    "create index audit_calls_by_time on audit (at) where kind <> 'change'",
  ],
];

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
  for (const [index, statements] of MIGRATIONS.entries()) {
    if (index < found) continue;
    for (const statement of statements) await sql.raw(statement).execute(transaction);
    await sql`insert into migrations (version) values (${index + 1})`.execute(transaction);
  }
}
