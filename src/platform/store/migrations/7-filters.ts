import type { Migration } from './migration.ts';

/** The latest records of one repository, file or team are found without reading the whole history. */
export const filters: Migration = {
  schema: [
    'create index tasks_by_repo_and_ending on tasks (repo, ended_at)',
    'create index notices_by_repo on notices (repo, seq)',
    "create index audit_calls_by_file on audit (file, at) where kind <> 'change'",
    "create index audit_calls_by_team on audit (team, at) where kind <> 'change'",
  ],
};
