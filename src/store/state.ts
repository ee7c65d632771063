import { type Changes, Fleet } from '../core/fleet.ts';
import { isSettled, type Task } from '../core/task/task.ts';
import { maskShapes } from '../system/secrets.ts';
import { type Database, inBatches, OPEN_STATES, type Tables } from './tables.ts';

export async function loadFleet(database: Database): Promise<Fleet> {
  const tasks = await database.selectFrom('tasks').select('body').where('live', '=', 1).execute();
  const entities = await database.selectFrom('entities').selectAll().execute();
  const bodies = <Entity>(kind: Tables['entities']['kind']): Entity[] =>
    entities.filter((entity) => entity.kind === kind).map(({ body }) => JSON.parse(body));
  const fleet = new Fleet();
  fleet.apply({
    tasks: tasks.map(({ body }) => JSON.parse(body)),
    accounts: bodies('account'),
    queues: bodies('queue'),
    ledger: bodies<Fleet['ledger']>('ledger')[0] ?? null,
  });
  return fleet;
}

/** Stores one decision whole, or not at all. */
export function commit(database: Database, changes: Changes, prompts: Tables['prompts'][], now: number): Promise<void> {
  return database.transaction().execute(async (transaction) => {
    await writeTasks(transaction, changes.tasks);
    await writeEntities(transaction, changes);
    await writeNotices(transaction, changes, now);
    for (const batch of inBatches(prompts)) await transaction.insertInto('prompts').values(batch).execute();
    const journal = changes.journal.map(({ task, ...entry }) => ({
      ...entry,
      task_id: task,
      text: maskShapes(entry.text),
    }));
    for (const batch of inBatches(journal)) await transaction.insertInto('journal').values(batch).execute();
  });
}

async function writeTasks(transaction: Database, tasks: Task[]): Promise<void> {
  for (const batch of inBatches(tasks)) {
    const rows = batch.map((task): Tables['tasks'] => ({
      id: task.id,
      seq: task.seq,
      state: task.state,
      live: isSettled(task) ? 0 : 1,
      team: task.spec.team,
      ended_at: task.endedAt,
      body: JSON.stringify(task),
    }));
    await transaction
      .insertInto('tasks')
      .values(rows)
      .onConflict((conflict) =>
        conflict.column('id').doUpdateSet(({ ref }) => ({
          state: ref('excluded.state'),
          live: ref('excluded.live'),
          ended_at: ref('excluded.ended_at'),
          body: ref('excluded.body'),
        })),
      )
      .execute();
  }
}

async function writeEntities(transaction: Database, { accounts, queues, ledger }: Changes): Promise<void> {
  const row = (kind: Tables['entities']['kind'], name: string, entity: object): Tables['entities'] => ({
    kind,
    name,
    body: JSON.stringify(entity),
  });
  const rows = [
    ...accounts.map((account) => row('account', account.name, account)),
    ...queues.map((queue) => row('queue', queue.key, queue)),
    ...(ledger ? [row('ledger', '', ledger)] : []),
  ];
  for (const batch of inBatches(rows)) {
    await transaction
      .insertInto('entities')
      .values(batch)
      .onConflict((conflict) =>
        conflict.columns(['kind', 'name']).doUpdateSet(({ ref }) => ({ body: ref('excluded.body') })),
      )
      .execute();
  }
}

async function writeNotices(transaction: Database, { settled, notices }: Changes, now: number): Promise<void> {
  for (const which of settled) {
    const update = transaction
      .updateTable('notices')
      .set({ state: which.state, settled_at: now })
      .where('state', 'in', OPEN_STATES);
    if ('subject' in which) await update.where('subject', '=', which.subject).execute();
    else for (const batch of inBatches(which.seqs)) await update.where('seq', 'in', batch).execute();
  }
  const rows = notices.map(({ task, createdAt, ...notice }): Tables['notices'] => ({
    ...notice,
    text: maskShapes(notice.text),
    task_id: task,
    created_at: createdAt,
    settled_at: notice.state === 'acked' ? now : null,
  }));
  for (const batch of inBatches(rows)) await transaction.insertInto('notices').values(batch).execute();
}
