import type { Input } from '../../contract/operations.ts';
import type { Stats, StatsRow } from '../../contract/views.ts';
import { DAY, today } from '../../core/account/spend.ts';
import { costFrom } from '../../core/task/cost.ts';
import { type Total, totalsBy } from '../../platform/store/tallies.ts';
import type { TaskRecords } from './services.ts';
import { costView, iso } from './views.ts';

export async function stats({ database, engine }: TaskRecords, { since }: Input<'stats'>): Promise<Stats> {
  const { now, utcOffset } = engine.context();
  const firstDay = today({ now: now - since, utcOffset });
  const dateOf = (day: number): string => iso(day * DAY).slice(0, 10);
  const totals = await totalsBy(database, ['agent', 'team'], firstDay);
  return {
    since: dateOf(firstDay),
    total: statsRow(null, totals),
    by_agent: rowsOf(totals, ({ agent }) => agent),
    by_team: rowsOf(totals, ({ team }) => team),
    by_day: rowsOf(await totalsBy(database, ['day'], firstDay), ({ day }) => dateOf(day)),
  };
}

function rowsOf<Row extends Total>(totals: Row[], nameOf: (total: Row) => string): StatsRow[] {
  const groups = new Map<string, Total[]>();
  for (const total of totals) groups.set(nameOf(total), [...(groups.get(nameOf(total)) ?? []), total]);
  return [...groups.keys()].sort().map((name) => statsRow(name || null, groups.get(name) ?? []));
}

function statsRow(name: string | null, totals: Total[]): StatsRow {
  const add = (metric: string, field: 'count' | 'sum'): number =>
    totals.reduce((sum, total) => sum + (total.metric === metric ? Number(total[field]) : 0), 0);
  const mean = (metric: string): number | null =>
    add(metric, 'count') > 0 ? Math.round(add(metric, 'sum') / add(metric, 'count')) : null;
  const family = (prefix: string): Record<string, number> =>
    Object.fromEntries(
      totals
        .filter(({ metric }) => metric.startsWith(prefix))
        .map(({ metric }) => [metric.slice(prefix.length), add(metric, 'sum')]),
    );
  return {
    name,
    outcomes: family('outcome '),
    attempts: add('attempts', 'sum'),
    causes: family('cause '),
    tool_calls: add('tool_calls', 'sum'),
    mean_recover_ms: mean('recover_ms'),
    mean_ack_ms: mean('ack_ms'),
    ...costView(costFrom(add('cost_usd', 'count') > 0 ? add('cost_usd', 'sum') : null, add('unpriced', 'count') > 0)),
  };
}
