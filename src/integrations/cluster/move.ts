import { sql } from 'kysely';
import { Refusal, required } from '../../core/errors.ts';
import type { Host } from '../../core/hosts/host.ts';
import type { MergeQueue } from '../../core/merge/state.ts';
import { homed } from '../../core/task/intake.ts';
import type { Task } from '../../core/task/task.ts';
import { hostNameOf } from '../../platform/config/database.ts';
import { loadConfig } from '../../platform/config/load.ts';
import { LogFiles } from '../../platform/store/log-files.ts';
import { formatOf, upgradeRows } from '../../platform/store/migrations.ts';
import { rebuildSearchIndex } from '../../platform/store/search-index.ts';
import { peekAtSqlite } from '../../platform/store/sqlite.ts';
import { type Database, inBatches, type Tables } from '../../platform/store/tables.ts';
import { systemClock } from '../../platform/system/clock.ts';
import type { Home } from '../../platform/system/home.ts';
import { version } from '../../platform/system/installation.ts';
import { homeIdOf, recordMembership } from './identity.ts';
import type { SharedStore } from './shared-store.ts';

/** `tasks` comes first, because other tables refer to it. */
const TABLES = ['tasks', 'prompts', 'entities', 'journal', 'notices', 'audit', 'tallies', 'sessions'] as const;
/** A prompt may be 4 MiB. */
const PAGE_ROWS: Partial<Record<keyof Tables, number>> = { prompts: 20 };

export interface Moved {
  database: string;
  host: string;
  rows: Record<string, number>;
}

/** Copies a single machine's home into an empty PostgreSQL database, in one transaction. It only reads the source. */
export async function moveHome(home: Home, store: SharedStore): Promise<Moved> {
  const host = hostNameOf(loadConfig(home, null));
  const source = peekAtSqlite(home.database);
  const format = await formatOf(source);
  const rows: Moved['rows'] = {};
  await store.database.transaction().execute(async (target) => {
    await store.lock(target);
    await refuseUnlessEmpty(store.name, target);
    for (const table of TABLES) rows[table] = await copy(source, target, table, host);
    await upgradeRows(target, format);
    await rebuildSearchIndex(target);
    await copyLogs(home, source, target);
    const body = JSON.stringify(absentHost(host, homeIdOf(home), store.clock.now()));
    await target.insertInto('entities').values({ kind: 'host', name: host, body }).execute();
  });
  recordMembership(home, store);
  return { database: store.name, host, rows };
}

/** Reserves the host name that the moved tasks now refer to, so that the home cannot join under another. */
function absentHost(name: string, homeId: string, joinedAt: number): Host {
  const nothing = { agents: {}, accounts: {}, channels: [], rules: {}, declines: {} };
  const offer = { version, concurrency: 0, dailyBudgetUsd: 0, utcOffset: 0, ...nothing };
  return { name, homeId, joinedAt, isGone: true, isDraining: false, offer };
}

export async function refuseUnlessEmpty(name: string, database: Database): Promise<void> {
  if (await database.selectFrom('entities').select('name').limit(1).executeTakeFirst())
    throw new Refusal(`${name} holds a fleet already; a home can be moved only into an empty database`);
}

async function copy(source: Database, target: Database, table: (typeof TABLES)[number], host: string): Promise<number> {
  for (let [count, after] = [0, -1]; ; ) {
    const page = await sql<{ position: number }>`select rowid as position, * from ${sql.table(table)}
      where rowid > ${after} order by rowid limit ${PAGE_ROWS[table] ?? 500}`.execute(source);
    if (page.rows.length === 0) return count;
    const rows = page.rows.map(({ position: _, ...row }) => assignedToHost(table, row, host));
    await target
      .insertInto(table)
      .values(rows as never)
      .execute();
    count += rows.length;
    after = required(page.rows.at(-1), 'the last row').position;
  }
}

/** Assigns tasks and merge queues to this host, so that they keep using its local branches. */
function assignedToHost(table: keyof Tables, row: object, host: string): object {
  const { kind, body } = row as Tables['entities'];
  if (table === 'tasks') {
    const task: Task = JSON.parse(body);
    return { ...row, body: JSON.stringify({ ...task, host, spec: homed(task.spec, host) }) };
  }
  if (table !== 'entities' || kind !== 'queue') return row;
  const queue: MergeQueue = JSON.parse(body);
  const key = queue.key.replace(' in ', ` in ${host}:`);
  return { kind, name: key, body: JSON.stringify({ ...queue, key, host }) };
}

/** The journal's notes are left out, because the shared logs read them from the journal. */
async function copyLogs(home: Home, source: Database, target: Database): Promise<void> {
  const files = new LogFiles(home, systemClock);
  for (const tasks of inBatches(await source.selectFrom('tasks').select('id').execute())) {
    let rows: Tables['logs'][] = [];
    for (const [index, { id }] of tasks.entries()) {
      const entries = (await files.read(id)).filter(({ kind }) => kind !== 'note');
      if (entries[0]) rows.push({ id, task_id: id, at: entries[0].at, body: JSON.stringify(entries) });
      const isDue = index === tasks.length - 1 || entries.length > 1_000;
      if (!isDue || rows.length === 0) continue;
      await target.insertInto('logs').values(rows).execute();
      rows = [];
    }
  }
}
