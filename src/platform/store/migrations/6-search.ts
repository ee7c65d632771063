import { rebuildSearchIndex } from '../search-index.ts';
import { type Database, isSqlite } from '../tables.ts';
import { type Migration, updateTasks } from './migration.ts';

interface Row {
  spec: { checkout: string; agent: string };
  attempts: { role: string; agent: string }[];
}

const SQLITE = [
  `create virtual table search using fts5 (words, content = '', contentless_delete = 1, detail = none, tokenize = ascii)`,
  'create virtual table search_words using fts5vocab (search, instance)',
  'create trigger search_follows_tasks after delete on tasks begin delete from search where rowid = old.seq; end',
];
const POSTGRES = [
  'create table search (seq bigint not null references tasks (seq) on delete cascade, words tsvector not null)',
  'create index search_by_words on search using gin (words)',
  'create index search_by_task on search (seq)',
];

/** Tasks can be found by their words, repository and agent. Each has one open notice at most. */
export const search: Migration = {
  schema: (database) => [
    'alter table tasks add column repo text',
    'alter table tasks add column agent text',
    ...['repo', 'agent'].map((column) => `create index tasks_by_${column} on tasks (${column}, seq)`),
    ...(isSqlite(database) ? SQLITE : POSTGRES),
  ],
  async rewriteRows(transaction) {
    await updateTasks(transaction, ({ spec, attempts }: Row) => ({
      repo: spec.checkout,
      agent: attempts.findLast(({ role }) => role === 'worker')?.agent ?? spec.agent,
    }));
    await rebuildSearchIndex(transaction);
    await closeOutdatedNotices(transaction);
  },
};

async function closeOutdatedNotices(transaction: Database): Promise<void> {
  await transaction
    .updateTable('notices')
    .set({ state: 'closed' })
    .where('state', 'in', ['pending', 'delivered'])
    .where(({ exists, selectFrom }) =>
      exists(
        selectFrom('notices as later')
          .select('later.seq')
          .whereRef('later.subject', '=', 'notices.subject')
          .whereRef('later.seq', '>', 'notices.seq')
          .where('later.kind', 'in', ['done', 'escalated', 'cancelled']),
      ),
    )
    .execute();
}
