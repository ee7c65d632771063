import { type SelectQueryBuilder, sql } from 'kysely';
import type { Changes, Count } from '../../core/fleet.ts';
import { NOBODY } from '../../core/notice.ts';
import { maskShapes } from '../system/secrets.ts';
import type { Bulletin } from './bulletin.ts';
import { type Database, inBatches, OPEN_STATES, type Tables } from './tables.ts';

export type NoticeRow = Tables['notices'];

/** A notice of no repository, such as that of a paused agent, concerns all of them. */
export function openNoticesFor(database: Database, repo?: string): SelectQueryBuilder<Tables, 'notices', object> {
  const open = database.selectFrom('notices').where('state', 'in', OPEN_STATES);
  // The expression keeps the planner off the index of repositories, which would lead it through the whole history.
  return repo === undefined ? open : open.where(sql`coalesce(repo, ${repo})`, '=', repo);
}

export function openNotices(database: Database, repo?: string): Promise<NoticeRow[]> {
  return openNoticesFor(database, repo).selectAll().orderBy('seq').execute();
}

export async function countOpenNotices(database: Database): Promise<number> {
  const query = openNoticesFor(database).select(({ fn }) => fn.countAll().as('count'));
  return Number((await query.executeTakeFirstOrThrow()).count);
}

export async function latestNotices(database: Database, limit: number, repo?: string): Promise<NoticeRow[]> {
  const latest = database.selectFrom('notices').selectAll().orderBy('seq', 'desc').limit(limit);
  // With `or`, one query could not follow the index.
  const queries = repo === undefined ? [latest] : [latest.where('repo', '=', repo), latest.where('repo', 'is', null)];
  const rows = (await Promise.all(queries.map((query) => query.execute()))).flat();
  return rows.sort((a, b) => a.seq - b.seq).slice(-limit);
}

export function findNotice(database: Database, seq: number): Promise<NoticeRow | undefined> {
  return database.selectFrom('notices').selectAll().where('seq', '=', seq).executeTakeFirst();
}

export function noticesOf(database: Database, task: string): Promise<NoticeRow[]> {
  return database.selectFrom('notices').selectAll().where('task_id', '=', task).orderBy('seq').execute();
}

/** Writes and settles notices. Returns how long each acknowledged ending had been open. */
export async function writeNotices(
  transaction: Database,
  { settled, notices }: Changes,
  now: number,
): Promise<Count[]> {
  const waits: Count[] = [];
  for (const which of settled) {
    const open = transaction
      .updateTable('notices')
      .set({ state: which.state, settled_at: now })
      .where('state', 'in', OPEN_STATES);
    const updates =
      'subject' in which
        ? [(which.kind ? open.where('kind', '=', which.kind) : open).where('subject', '=', which.subject)]
        : [...inBatches(which.seqs)].map((batch) => open.where('seq', 'in', batch));
    for (const update of updates) {
      const rows = await update.returning(['kind', 'agent', 'team', 'created_at']).execute();
      for (const { kind, agent, team, created_at } of rows) {
        if (which.state === 'acked' && agent !== null && kind !== 'blocked' && kind !== 'ready')
          waits.push({ agent, team, metric: 'ack_ms', value: now - created_at });
      }
    }
  }
  const rows = notices.map(
    ({ task, createdAt, about, ...notice }): NoticeRow => ({
      ...notice,
      text: maskShapes(notice.text),
      task_id: task,
      created_at: createdAt,
      settled_at: notice.state === 'acked' ? now : null,
      repo: about?.repo ?? null,
      agent: about?.agent ?? null,
      team: about?.team ?? null,
      owners: about && ` ${about.owners.join(' ')} `,
    }),
  );
  for (const batch of inBatches(rows)) await transaction.insertInto('notices').values(batch).execute();
  return waits;
}

export type NoticeStub = Pick<NoticeRow, 'seq' | 'created_at' | 'owners' | 'repo' | 'task_id'>;

/** The open notices without their texts, for scheduling. Those of a marker backlog are never sent. */
export function openStubs(database: Database): Promise<NoticeStub[]> {
  const query = database.selectFrom('notices').select(['seq', 'created_at', 'owners', 'repo', 'task_id']);
  const pushed = query.where(({ eb, or }) => or([eb('owners', 'is', null), eb('owners', '!=', ` ${NOBODY} `)]));
  return pushed.where('state', 'in', OPEN_STATES).orderBy('seq').execute();
}

/** Takes at most a few hundred numbers, since they go in one query. */
export function noticesBySeq(database: Database, seqs: number[]): Promise<NoticeRow[]> {
  return database.selectFrom('notices').selectAll().where('seq', 'in', seqs).orderBy('seq').execute();
}

export async function markDelivered(database: Database, bulletin: Bulletin, seqs: number[]): Promise<void> {
  await database
    .updateTable('notices')
    .set({ state: 'delivered' })
    .where('state', '=', 'pending')
    .where('seq', 'in', seqs)
    .execute();
  bulletin.emit('delivered', seqs);
}
