import type { Command } from 'commander';
import type { AuditView, Stats, StatsRow } from '../../../contract/views.ts';
import { costText, duration, oneLine } from '../../../core/text/format.ts';
import { asCount, asMilliseconds, connect, JSON_FLAG } from '../session.ts';
import { columns, type JsonOption, present, remark } from '../terminal.ts';

const DEFAULTS = { records: 1_000, sinceMs: 30 * 86_400_000 };

export function auditCommands(program: Command): void {
  program
    .command('audit')
    .description('list the file edits, and the commands that changed something that matters')
    .argument('[id]', 'a task, an attempt, or "unknown"')
    .option('--file <path>', 'only this file: which task changed it?')
    .option('--team <name>', "only this team's tasks")
    .option('--limit <number>', 'how many, the latest', asCount, DEFAULTS.records)
    .option(...JSON_FLAG)
    .action(async (id: string | undefined, options: JsonOption & { file?: string; team?: string; limit: number }) => {
      const { file, team, limit } = options;
      const records = await connect().call('audit', { id, file, team, limit });
      present(options, records, auditTable);
      if (records.length === limit) remark(`These are the latest ${limit}; --limit gives more.`);
    });
  program
    .command('stats')
    .description('show outcomes, causes, time to recover and to acknowledge, and cost, by agent, team and day')
    .option('--since <duration>', 'how far back, in whole days (default: 30d)', asMilliseconds)
    .option(...JSON_FLAG)
    .action(async (options: JsonOption & { since?: number }) =>
      present(options, await connect().call('stats', { since: `${options.since ?? DEFAULTS.sinceMs}ms` }), statsPage),
    );
}

function auditTable(records: AuditView[]): string {
  const rows = records.map(({ timestamp, task_id, attempt_id, tool, outcome, file, command }) => [
    timestamp,
    attempt_id ?? task_id,
    tool,
    outcome,
    oneLine((file ?? command ?? '').trim().replaceAll('\n', ' ↵ '), 1_000),
  ]);
  return rows.length > 0 ? columns([['TIME', 'ATTEMPT', 'TOOL', 'OUTCOME', 'WHAT'], ...rows]) : 'No records.';
}

function statsPage({ since, total, by_agent, by_team, by_day }: Stats): string {
  const counts = (byName: Record<string, number>): string =>
    Object.entries(byName)
      .map(([name, count]) => `${count} ${name}`)
      .join(', ') || '-';
  const mean = (ms: number | null): string => (ms === null ? '-' : duration(ms));
  const row = (label: string, stats: StatsRow): string[] => [
    label,
    String(stats.attempts),
    String(stats.tool_calls),
    stats.attempts > 0 ? costText(stats.cost_usd, stats.known_cost_usd) : '-',
    mean(stats.mean_recover_ms),
    mean(stats.mean_ack_ms),
    counts(stats.outcomes),
    counts(stats.causes),
  ];
  return columns([
    [`SINCE ${since}`, 'ATTEMPTS', 'CALLS', 'COST', 'TO RECOVER', 'TO ACK', 'OUTCOMES', 'DEATHS'],
    row('all', total),
    ...by_agent.map((stats) => row(`agent ${stats.name}`, stats)),
    ...by_team.map((stats) => row(stats.name === null ? 'no team' : `team ${stats.name}`, stats)),
    ...by_day.map((stats) => row(String(stats.name), stats)),
  ]);
}
