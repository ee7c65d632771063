import type { Migration } from './migration.ts';

export const hosts: Migration = {
  schema: [
    'create table decisions (revision bigint primary key, body text not null)',
    'create table logs (id text primary key, task_id text not null, at double precision not null, body text not null)',
    'create index logs_by_task on logs (task_id, at)',
    'create index tasks_by_team on tasks (team, seq)',
    "create index audit_calls_by_time on audit (at) where kind <> 'change'",
  ],
};
