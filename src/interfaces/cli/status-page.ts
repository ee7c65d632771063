import type { Status } from '../../contract/views.ts';
import { costText, dollars, listed, oneLine } from '../../core/text/format.ts';
import { ago, columns, comingTime } from './terminal.ts';

export function statusPage(status: Status): string {
  const counts = Object.entries(status.tasks)
    .filter(([, count]) => count > 0)
    .map(([state, count]) => `${count} ${state}`);
  const agents = status.agents.map(({ name, paused, resume_at, resume_is_probe, evidence, running }) => {
    const until = resume_at
      ? `${resume_is_probe && Date.parse(resume_at) > Date.now() ? 'its next try, at ' : ''}${comingTime(resume_at)}`
      : paused === 'low_disk'
        ? 'there is space'
        : `\`heeler resume ${name}\``;
    const state = paused
      ? `paused (${paused}) until ${until}${evidence ? `: ${oneLine(evidence, 120)}` : ''}`
      : 'not paused';
    return [`Agent ${name}`, `${running} running, ${state}`];
  });
  const facts = columns([
    ['Daemon', `pid ${status.pid}, version ${status.version}, started ${ago(status.started_at)}, in ${status.home}`],
    ['Tasks', `${counts.join(', ') || 'none under way'} (concurrency ${status.concurrency})`],
    ['Inbox', `${status.open_notices} open`],
    [
      'API spend',
      `${costText(status.spent_today_usd, status.known_spent_today_usd)} of ${dollars(status.daily_budget_usd)} today`,
    ],
    ...status.hosts.map(({ name, state, running, concurrency, agents }) => [
      `Host ${name}`,
      `${state}${name === status.host ? ' (this one)' : ''}, ${running} of ${concurrency} running, with ${listed(agents) || 'no agent'}`,
    ]),
    ...agents,
    ...status.teams.map(({ name, state, tasks, members = [] }) => [
      `Team ${name}`,
      [
        state === 'busy' ? `busy with ${listed(tasks)}` : state,
        ...members.map((one) => `${one.name} ${one.state}`),
      ].join('; '),
    ]),
  ]);
  return [facts, ...status.warnings.map((warning) => `Warning: ${warning}`)].join('\n');
}
