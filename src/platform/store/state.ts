import { today } from '../../core/account/spend.ts';
import type { Changes, Ledger, State } from '../../core/fleet.ts';
import type { Context } from '../../core/rules.ts';
import { endedAtOf, hasEnded, stateOf } from '../../core/task/phase.ts';
import { type Task, workingAgent } from '../../core/task/task.ts';
import { maskShapes } from '../system/secrets.ts';
import { writeNotices } from './notices.ts';
import { indexPrompts } from './search-index.ts';
import { type Database, inBatches, type Tables } from './tables.ts';
import { addToTallies } from './tallies.ts';

/** All that a `Fleet` holds. */
export async function loadState(database: Database): Promise<State> {
  const tasks = await database.selectFrom('tasks').select('body').where('live', '=', 1).execute();
  const entities = await database.selectFrom('entities').selectAll().execute();
  const bodies = <Entity>(kind: EntityKind): Entity[] =>
    entities.filter((entity) => entity.kind === kind).map(({ body }) => JSON.parse(body));
  return {
    tasks: tasks.map(({ body }) => JSON.parse(body)),
    accounts: bodies('account'),
    queues: bodies('queue'),
    hosts: bodies('host'),
    ledger: bodies<Ledger>('ledger')[0] ?? null,
  };
}

export async function writeDecision(
  transaction: Database,
  changes: Changes,
  prompts: Tables['prompts'][],
  context: Context,
): Promise<void> {
  await writeState(transaction, changes);
  const acknowledgements = await writeNotices(transaction, changes, context.now);
  await addToTallies(transaction, today(context), [...changes.counts, ...acknowledgements]);
  for (const batch of inBatches(prompts)) await transaction.insertInto('prompts').values(batch).execute();
  const texts = new Map(prompts.map(({ task_id, text }) => [task_id, text]));
  const added = changes.tasks.filter(({ id }) => texts.has(id));
  await indexPrompts(
    transaction,
    added.map(({ seq, id }) => ({ seq, id, text: texts.get(id) ?? '' })),
  );
  const journal = changes.journal.map(({ task, ...entry }) => ({
    ...entry,
    task_id: task,
    text: maskShapes(entry.text),
  }));
  for (const batch of inBatches(journal)) await transaction.insertInto('journal').values(batch).execute();
}

async function writeState(transaction: Database, { tasks, accounts, queues, hosts, ledger }: State): Promise<void> {
  await writeTasks(transaction, tasks);
  for (const account of accounts) await writeEntity(transaction, 'account', account.name, account);
  for (const queue of queues) await writeEntity(transaction, 'queue', queue.key, queue);
  for (const host of hosts) {
    if (host.isForgotten)
      await transaction.deleteFrom('entities').where('kind', '=', 'host').where('name', '=', host.name).execute();
    else await writeEntity(transaction, 'host', host.name, host);
  }
  if (ledger) await writeEntity(transaction, 'ledger', '', ledger);
}

async function writeTasks(transaction: Database, tasks: Task[]): Promise<void> {
  for (const batch of inBatches(tasks)) {
    const rows = batch.map((task): Tables['tasks'] => ({
      id: task.id,
      seq: task.seq,
      state: stateOf(task),
      live: hasEnded(task) ? 0 : 1,
      team: task.spec.team,
      repo: task.spec.checkout,
      agent: workingAgent(task),
      ended_at: endedAtOf(task),
      body: JSON.stringify(task),
    }));
    await transaction
      .insertInto('tasks')
      .values(rows)
      .onConflict((conflict) =>
        conflict.column('id').doUpdateSet(({ ref }) => ({
          state: ref('excluded.state'),
          live: ref('excluded.live'),
          agent: ref('excluded.agent'),
          ended_at: ref('excluded.ended_at'),
          body: ref('excluded.body'),
        })),
      )
      .execute();
  }
}

type EntityKind = Tables['entities']['kind'];

export async function writeEntity(database: Database, kind: EntityKind, name: string, entity: object): Promise<void> {
  const body = JSON.stringify(entity);
  const insert = database.insertInto('entities').values({ kind, name, body });
  await insert.onConflict((conflict) => conflict.columns(['kind', 'name']).doUpdateSet({ body })).execute();
}

export async function readEntity<Entity>(
  database: Database,
  kind: EntityKind,
  name: string,
): Promise<Entity | undefined> {
  const row = await database
    .selectFrom('entities')
    .select('body')
    .where('kind', '=', kind)
    .where('name', '=', name)
    .executeTakeFirst();
  return row && JSON.parse(row.body);
}
