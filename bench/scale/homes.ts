import assert from 'node:assert/strict';
import { join } from 'node:path';
import { DatabaseSync } from '@photostructure/sqlite';
import type { World } from '../../test/support/world.ts';
import { prompts } from '../agent.ts';

export interface Size {
  finished: number;
  /** How many of the finished tasks have an open notice. */
  unacknowledged: number;
  queued: number;
  /** What the task `subject` changes. It prints a hundred lines for each. */
  files: number;
}

/** Brings a home to that size. Its queued tasks wait for the agent `other`, which is paused. Nearly all are in the team `crew`. */
export async function fill(w: World, { finished, unacknowledged, queued, files }: Size): Promise<void> {
  const changes = `for n in $(seq ${files}); do seq 100 | tee "new$n.txt"; done`;
  // It dies once, so that every kind of record is there to be copied.
  const original = '[ "$HEELER_ATTEMPT" = 1 ] && exit 1; echo work >work.txt; seq 200';
  await w.run('original', original, '--check', 'true', '--team', 'crew');
  await w.run('subject', changes, '--check', 'true');
  await w.heeler('ack', '--all');
  await w.heeler('down');
  if (finished > 0) copyOriginal(join(w.home, 'heeler.db'), finished, unacknowledged);
  await w.heeler('pause', 'other');
  if (queued > 0) assert.equal((await w.plan('add', prompts(queued), '--agent', 'other', '--team', 'crew')).status, 0);
}

/** Running that many tasks would take hours, so the rows of one real task are copied under new ids. */
function copyOriginal(file: string, copies: number, unacknowledged: number): void {
  const [id, seq, endedAt] = ["'old' || i", '100 + i', `ended_at - 1000 * (${copies} - i)`];
  const tables: Record<string, Record<string, string>> = {
    tasks: {
      id,
      seq,
      ended_at: endedAt,
      body: `json_set(replace(body, 'original', ${id}), '$.seq', ${seq}, '$.endedAt', ${endedAt})`,
    },
    prompts: { task_id: id },
    journal: { task_id: id },
    notices: {
      seq,
      task_id: id,
      subject: `replace(subject, 'original', ${id})`,
      state: `iif(i <= ${unacknowledged}, 'pending', state)`,
    },
    audit: { id: `id || ' ' || i`, task_id: id },
  };
  const database = new DatabaseSync(file);
  database.exec('begin');
  for (const [table, fresh] of Object.entries(tables)) {
    const columns = database.prepare(`select name from pragma_table_info('${table}')`).all();
    database.exec(`
      with recursive n(i) as (select 1 union all select i + 1 from n where i < ${copies}),
        original as materialized (select * from ${table} where ${table === 'tasks' ? 'id' : 'task_id'} = 'original')
      insert into ${table} select ${columns.map(({ name }) => fresh[name] ?? name).join()} from n cross join original`);
  }
  database.exec(`insert into search (rowid, words) select seq, id || ' do original' from tasks where id glob 'old*'`);
  const last = 100 + copies;
  database.exec(
    `update entities set body = json_set(body, '$.tasksAdded', ${last}, '$.noticesWritten', ${last}) where kind = 'ledger'`,
  );
  database.exec('commit');
  database.close();
}
