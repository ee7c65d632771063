import type { Migration } from './migration.ts';

export const tables: Migration = {
  schema: [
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
};
