import { Counter, Gauge, Registry } from 'prom-client';
import { internalCall } from '../../app/operations/call.ts';
import { signsOfLife } from '../../app/operations/live.ts';
import type { Uses } from '../../app/operations/services.ts';
import { type StatusServices, status } from '../../app/operations/status.ts';
import { NoticeView } from '../../contract/views.ts';
import { countTasks, oldestOpenNotices } from '../../platform/store/browse.ts';
import { totalsBy } from '../../platform/store/tallies.ts';

type Sample = [value: number, labels?: Record<string, string>];

/** Prometheus's text format. The counters are the stored totals, so a restart does not reset them. */
export async function metrics(services: StatusServices & Uses<'clock' | 'watches'>): Promise<Response> {
  const registry = new Registry();
  const metric = (Kind: typeof Gauge | typeof Counter, name: string, help: string, samples: Sample[]): void => {
    const labelNames = Object.keys(samples[0]?.[1] ?? {});
    if (samples.length === 0) return;
    const made = new Kind({ name: `heeler_${name}`, help, labelNames, registers: [registry] });
    for (const [value, labels = {}] of samples) made.inc(labels, value);
  };

  const { database } = services;
  const now = await status(services, {}, internalCall({}));
  const tasks = { ...now.tasks, escalated: await countTasks(database, 'escalated') };
  const [oldest] = (await oldestOpenNotices(database, NoticeView.shape.kind.options, 1)).rows;
  const oldestAgeMs = oldest ? services.clock.now() - oldest.created_at : 0;
  const silences = [...(await signsOfLife(services)).values()].map(({ silentMs }) => silentMs);
  const silenceMs = Math.max(0, ...silences);
  const gauges: [name: string, help: string, samples: Sample[]][] = [
    ['info', 'The version of the daemon.', [[1, { version: now.version }]]],
    ['tasks', 'Tasks that are open or escalated.', Object.entries(tasks).map(([state, count]) => [count, { state }])],
    ['concurrency', 'How many tasks may run at once.', [[now.concurrency]]],
    ['open_notices', 'Notices that nobody has acknowledged.', [[now.open_notices]]],
    ['oldest_open_notice_seconds', 'The age of the oldest open notice.', [[oldestAgeMs / 1000]]],
    ['longest_silence_seconds', 'The longest time since a running agent showed a sign of life.', [[silenceMs / 1000]]],
    ['agent_running', 'Running attempts.', now.agents.map(({ name, running }) => [running, { agent: name }])],
    [
      'agent_paused',
      '1 while the agent is paused.',
      now.agents.map(({ name, paused }) => [paused ? 1 : 0, { agent: name, cause: paused ?? '' }]),
    ],
    [
      'host_running',
      'The slots in use on each of several machines.',
      now.hosts.map(({ name, state, running }) => [running, { host: name, state }]),
    ],
    ['spent_today_usd', 'What API keys have paid for today.', [[now.known_spent_today_usd]]],
    ['daily_budget_usd', 'What may be spent in a day, beyond subscriptions.', [[now.daily_budget_usd]]],
  ];
  for (const gauge of gauges) metric(Gauge, ...gauge);

  const totals = await totalsBy(database, ['agent', 'team'], 0);
  const counters: [name: string, help: string, tally: string, label?: string][] = [
    ['endings_total', 'Tasks that have ended.', 'outcome', 'outcome'],
    ['attempts_total', 'Attempts that have ended.', 'attempts'],
    ['deaths_total', 'Attempts that have died.', 'cause', 'cause'],
    ['tool_calls_total', 'Calls of tools.', 'tool_calls'],
    ['cost_usd_total', 'The known cost of attempts, estimates included.', 'cost_usd'],
  ];
  for (const [name, help, tally, label] of counters) {
    const samples = totals.flatMap(({ agent, team, metric: stored, sum }): Sample[] => {
      const [family, member = ''] = stored.split(' ');
      return family === tally ? [[Number(sum), { agent, team, ...(label && { [label]: member }) }]] : [];
    });
    metric(Counter, name, help, samples);
  }
  return new Response(await registry.metrics(), { headers: { 'content-type': registry.contentType } });
}
