import { existsSync } from 'node:fs';
import { join, relative, resolve } from 'node:path';
import type { AuditFilter, AuditRow } from '../audit/trail.ts';
import { named } from '../config/validate.ts';
import { DAY, today } from '../core/account/spend.ts';
import { splitId } from '../core/ids.ts';
import { costFrom } from '../core/task/cost.ts';
import { checkoutRoot } from '../git/repository.ts';
import { type Dimension, type Total, totalsBy } from '../store/tallies.ts';
import { newestTasks } from '../store/tasks.ts';
import { type Call, type Daemon, findTask } from './call.ts';
import { costView, iso } from './views.ts';

export interface AuditView extends Omit<AuditRow, 'id' | 'at'> {
  schema_version: 2;
  timestamp: string;
}

export async function audit(
  daemon: Daemon,
  params: { id?: string; file?: string; team?: string; limit: number },
  call: Call,
): Promise<AuditView[]> {
  const { id, file, team, limit } = params;
  const task = id === undefined || id === 'unknown' ? id : (await findTask(daemon, id)).id;
  const filter = {
    task,
    attempt: id && splitId(id).attempt !== null ? id : undefined,
    team,
    file: file === undefined ? undefined : locate(file, call.cwd),
  };
  if (team !== undefined) await refuseUnknownTeam(daemon, team, call.cwd);
  const calls = await daemon.audit.find({ ...filter, kinds: ['edit', 'command'] }, limit);
  // A change stands in for the calls that are not there: of one file, or where none was reported.
  const wantsChanges = file !== undefined || calls.length === 0;
  const reported = new Set(calls.filter(({ outcome }) => outcome === 'ok').map(({ task_id }) => task_id));
  const changes = wantsChanges ? await daemon.audit.find({ ...filter, kinds: ['change'] }, limit) : [];
  return [...calls, ...changes.filter(({ task_id }) => !reported.has(task_id))]
    .sort((a, b) => a.at - b.at)
    .slice(-limit)
    .map(({ id: _, at, ...row }) => ({ schema_version: 2, timestamp: iso(at), ...row }));
}

/** A team is known from the settings here, or from a task, which may be another repository's or a marker's. */
async function refuseUnknownTeam({ database, settings }: Daemon, team: string, cwd: string): Promise<void> {
  if ((await newestTasks(database, { team }, 1)).length === 0)
    named(settings.current(checkoutRoot(cwd)).teams, team, 'team');
}

function locate(file: string, cwd: string): NonNullable<AuditFilter['file']> {
  const absolute = resolve(cwd, file);
  const root = checkoutRoot(absolute);
  return existsSync(join(root, '.git'))
    ? { path: relative(root, absolute), absolute, repo: root }
    : { path: relative(cwd, absolute), absolute, repo: null };
}

export interface StatsRow {
  /** The agent, the team or the day. Null for tasks with no team, and for the total. */
  name: string | null;
  outcomes: Record<string, number>;
  attempts: number;
  causes: Record<string, number>;
  tool_calls: number;
  /** From a death to the next attempt's start. */
  mean_recover_ms: number | null;
  /** From an ending to its acknowledgement. */
  mean_ack_ms: number | null;
  cost_usd: number | null;
  known_cost_usd: number | null;
}

export type Stats = { since: string; total: StatsRow } & Record<`by_${Dimension}`, StatsRow[]>;

export async function stats({ database, engine }: Daemon, { since }: { since: number }): Promise<Stats> {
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
