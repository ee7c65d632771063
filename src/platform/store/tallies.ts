import type { Count } from '../../core/fleet.ts';
import { type Database, inBatches, type Tables } from './tables.ts';

export type Dimension = 'agent' | 'team' | 'day';

export async function addToTallies(transaction: Database, day: number, counts: Count[]): Promise<void> {
  // PostgreSQL refuses a statement that touches one row twice.
  const rows = new Map<string, Tables['tallies']>();
  for (const { agent, team, metric, value } of counts) {
    const key = JSON.stringify([agent, team, metric]);
    const { count = 0, sum = 0 } = rows.get(key) ?? {};
    rows.set(key, { day, agent, team: team ?? '', metric, count: count + 1, sum: sum + value });
  }
  for (const batch of inBatches([...rows.values()])) {
    await transaction
      .insertInto('tallies')
      .values(batch)
      .onConflict((conflict) =>
        conflict.columns(['day', 'agent', 'team', 'metric']).doUpdateSet((eb) => ({
          count: eb('tallies.count', '+', eb.ref('excluded.count')),
          sum: eb('tallies.sum', '+', eb.ref('excluded.sum')),
        })),
      )
      .execute();
  }
}

export type Total<By extends Dimension = never> = Pick<Tables['tallies'], By | 'metric' | 'count' | 'sum'>;

export async function totalsBy<By extends Dimension>(
  database: Database,
  by: By[],
  firstDay: number,
): Promise<Total<By>[]> {
  const columns: (Dimension | 'metric')[] = [...by, 'metric'];
  const sums = database
    .selectFrom('tallies')
    .select(({ fn }) => [fn.sum<number>('count').as('count'), fn.sum<number>('sum').as('sum')]);
  return sums.select(columns).where('day', '>=', firstDay).groupBy(columns).execute();
}
