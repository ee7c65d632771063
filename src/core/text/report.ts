import { branchOf, runName } from '../ids.ts';
import { endOf, hasDied, outcomeOf } from '../task/outcome.ts';
import { endingOf, stateOf } from '../task/phase.ts';
import { type Attempt, type Task, unresolved } from '../task/task.ts';
import { doubtLine, proofLine } from './doubts.ts';
import { costText, duration, fenced, indent, oneLine } from './format.ts';
import { checkOutcome, costLine } from './notices.ts';

/** The task's Markdown report. It depends on the task alone, so writing it twice changes nothing. */
export function report(task: Task): string {
  const sections: [string, string][] = [
    ["The agent's account", task.summary && indent(task.summary, '> ')],
    ['Checks', checks(task)],
    ['Evidence', evidence(task)],
    ['Unresolved issues', unresolvedIssues(task)],
    ['Attempts', attempts(task)],
    ['Changed files', changedFiles(task)],
    ['Not part of the work', leftovers(task)],
    ['Calls by tool', counts(task, 'callsByTool', 'Tool', 'Calls')],
    ['Edits by file', counts(task, 'editsByFile', 'File', 'Edits')],
  ];
  const body = sections.filter(([, text]) => text).map(([heading, text]) => `## ${heading}\n\n${text}`);
  return `${[`# ${task.id}: ${plain(task.spec.title)}`, facts(task), ...body].join('\n\n')}\n`;
}

/** What the gate has found, for a pull request. */
export function gateReport(task: Task): string {
  return [checks(task), evidence(task)].filter(Boolean).join('\n\n');
}

/** Users' and agents' words stay words in Markdown. */
function plain(text: string): string {
  return oneLine(text, 300).replace(/[\\`*[\]<>|~&]|(?<![^\W_])_|_(?![^\W_])/g, '\\$&');
}

function table(header: string[], rows: (string | number)[][]): string {
  const line = (cells: (string | number)[]): string => `| ${cells.map((cell) => plain(String(cell))).join(' | ')} |`;
  return rows.length > 0 ? [line(header), `|${'---|'.repeat(header.length)}`, ...rows.map(line)].join('\n') : '';
}

function facts(task: Task): string {
  const { overall, work, merged, spec } = task;
  const activities = task.attempts.flatMap((attempt) => attempt.activity ?? []);
  const tokens = activities.flatMap((activity) => activity.tokens ?? []);
  const total = (side: 'input' | 'output'): number => tokens.reduce((sum, used) => sum + used[side], 0);
  const rows = {
    Outcome: [stateOf(task), endingOf(task)?.reason ?? overall].filter(Boolean).join(', '),
    Branch: work?.commit && `${branchOf(task.id)} at ${work.commit}`,
    Merged: merged && ('commit' in merged ? `into ${task.pull?.base ?? spec.target} at ${merged.commit}` : merged.url),
    'Pull request': task.pull?.url,
    Models: [...new Set(activities.flatMap((activity) => activity.models))].join(', '),
    Tokens: tokens.length > 0 && `${total('input')} in, ${total('output')} out`,
    Cost: costLine(task),
  };
  return Object.entries(rows)
    .flatMap(([name, value]) => (value ? `- ${name}: ${plain(value)}` : []))
    .join('\n');
}

function checks({ results, tally, overall }: Task): string {
  const rows = results.map(({ name, run, status, ms }) => [
    name,
    run ?? '',
    status.replaceAll('_', ' '),
    duration(ms),
    tally.failuresByCheck[name] ?? 0,
  ]);
  const caveat = {
    UNCHECKED: 'UNCHECKED: no check was run on this work.',
    ACCEPTED: 'ACCEPTED: a person took this work as it is.',
  };
  const note = overall === 'UNCHECKED' || overall === 'ACCEPTED' ? caveat[overall] : '';
  return [note, table(['Check', 'Command', 'Result', 'Time', 'Failures'], rows)].filter(Boolean).join('\n\n');
}

function evidence({ assessment: { proof, doubts, untried } }: Task): string {
  return [
    proof && `Proof: ${plain(proofLine(proof))}`,
    ...doubts.flatMap((doubt) => [`Doubt: ${plain(doubtLine(doubt))}`, doubt.detail && fenced(doubt.detail, 'diff')]),
    ...untried.map((trial) => `Not tried: ${plain(trial)}`),
  ]
    .filter(Boolean)
    .join('\n\n');
}

function unresolvedIssues(task: Task): string {
  const failures = unresolved(task).map((result) => `${plain(checkOutcome(result))}:\n\n${fenced(result.output)}`);
  return [plain(endingOf(task)?.detail ?? ''), ...failures].filter(Boolean).join('\n\n');
}

function attempts(task: Task): string {
  const row = (attempt: Attempt): string[] => [
    runName(task.id, attempt),
    attempt.agent,
    attempt.endedAt === null ? 'running' : duration((endOf(attempt) ?? 0) - attempt.startedAt),
    costText(attempt.usd),
    attempt.death && hasDied(attempt) ? `${attempt.death.cause}: ${attempt.death.evidence}` : outcomeOf(task, attempt),
  ];
  return table(['Attempt', 'Agent', 'Time', 'Cost', 'Outcome'], task.attempts.map(row));
}

function changedFiles({ work }: Task): string {
  const more = (work?.fileCount ?? 0) - (work?.files.length ?? 0);
  return [...(work?.files ?? []).map((file) => `- ${plain(file)}`), ...(more > 0 ? [`- and ${more} more`] : [])].join(
    '\n',
  );
}

function leftovers({ kept, dropped }: Task): string {
  return [
    ...kept.map(({ what, place }) => `- Kept at ${plain(place)}: ${plain(what)}`),
    ...dropped.map((path) => `- Deleted: ${plain(path)}`),
  ].join('\n');
}

function counts(task: Task, what: 'callsByTool' | 'editsByFile', ...header: string[]): string {
  const totals = new Map<string, number>();
  for (const { activity, role } of task.attempts) {
    for (const [key, count] of Object.entries((role === 'worker' && activity?.[what]) || {}))
      totals.set(key, (totals.get(key) ?? 0) + count);
  }
  return table(
    header,
    [...totals].sort(([, a], [, b]) => b - a),
  );
}
