import type { TaskRow } from '../../app/operations/views.ts';
import type { AttemptView, DeathView, NoticeView, Status, TaskDetail, TaskView } from '../../contract/views.ts';
import { assessmentLines } from '../../core/text/doubts.ts';
import { costText, dollars, duration, indent, listed, oneLine, tail } from '../../core/text/format.ts';
import { gistOf } from '../../core/text/gist.ts';
import type { LogEntry } from '../../platform/store/task-logs.ts';
import { ago, clockTime, columns, comingTime } from './terminal.ts';

const PAYERS = { api_key: 'an API key', subscription: 'a subscription' };

function outcome({ state, overall, reason, merged_commit }: TaskView | TaskRow): string {
  if (state === 'cancelled') return '';
  return state === 'done' ? `${overall}${merged_commit ? ', merged' : ''}` : (reason ?? overall ?? '');
}

export function taskLine(task: TaskView | TaskRow): string {
  const until = task.resume_at ? ` until ${comingTime(task.resume_at)}` : '';
  return `${task.id} ${task.state}${outcome(task) && ` (${outcome(task)})`}${until}`;
}

/** A narrow one leaves out the figures, to make room for the titles. */
export function taskTable(tasks: TaskRow[], isNarrow = false): string {
  const row = (task: TaskRow): string[] => [
    task.id,
    task.state,
    outcome(task),
    task.agent,
    String(task.tries),
    task.tries > 0 ? costText(task.cost_usd, task.known_cost_usd) : '-',
    ago(task.createdAt),
    task.title,
  ];
  const rows = [['ID', 'STATE', 'RESULT', 'AGENT', 'TRIES', 'COST', 'ADDED', 'TASK'], ...tasks.map(row)];
  return columns(isNarrow ? rows.map((cells) => cells.toSpliced(4, 3)) : rows);
}

export function taskPage(task: TaskDetail): string {
  const { live, commit } = task;
  const facts: [string, string | null | false][] = [
    ['Task', task.title],
    ['Why', task.detail],
    [
      'Now',
      live &&
        `pid ${live.pid}, silent for ${duration(live.silent_ms)}${live.doing ? `, in ${oneLine(live.doing, 80)}` : ''}`,
    ],
    ['Agent', `${task.working_agent}${task.team ? ` (team ${task.team})` : ''}`],
    ['Repository', task.repo],
    ['After', task.after.join(', ')],
    [
      'Branch',
      task.branch &&
        `${task.branch}${commit ? ` at ${commit.slice(0, 10)}` : ''}, from ${task.target ?? 'a detached HEAD'}`,
    ],
    [
      'Merged',
      task.pull_request ?? (task.merged_commit && `into ${task.target} at ${task.merged_commit.slice(0, 10)}`),
    ],
    ['Worktree', task.worktree && `${task.worktree}${task.host ? ` on ${task.host}` : ''}`],
    ['Changed', task.changed_files.join(', ')],
    ['Cost', `${costText(task.cost_usd, task.known_cost_usd)}${task.paid_by ? `; ${PAYERS[task.paid_by]} pays` : ''}`],
    ['Next', task.next],
  ];
  const checks = task.checks.map(({ name, status, failures, output }) => {
    const line = `${name}: ${status.replaceAll('_', ' ')}${failures > 0 ? ` (failures: ${failures})` : ''}`;
    return output ? `${line}\n${indent(tail(output, 2_000), '  | ')}` : line;
  });
  const messages = task.messages.map(({ text, heard_by }) => {
    const outcome = heard_by
      ? `given to attempt ${heard_by}`
      : live
        ? 'not given yet: for the running agent if it listens, else the next attempt'
        : 'waits for the next attempt';
    return `${oneLine(text, 100)} (${outcome})`;
  });
  const sections: [string, string[]][] = [
    ['Checks', checks.length > 0 ? checks : ['none: the result is UNCHECKED']],
    ['Evidence', evidenceLines(task)],
    [
      'Attempts',
      [
        ...task.attempts.map((attempt) => attemptLine(attempt.id, attempt)),
        ...task.reviews.map((review) => attemptLine(`review of ${review.id}`, review)),
      ],
    ],
    ['Not part of the work', leftoverLines(task)],
    ['Messages', messages],
    ['The agent says', task.summary ? [task.summary] : []],
    ['History', task.history.map(({ at, text }) => `${clockTime(at)} ${oneLine(text, 300)}`)],
  ];
  return [
    `${taskLine(task)}\n${columns(facts.flatMap(([name, value]) => (value ? [[`  ${name}`, value]] : [])))}`,
    ...sections
      .filter(([, lines]) => lines.length > 0)
      .map(([name, lines]) => `${name}\n${indent(lines.join('\n'), '  ')}`),
  ].join('\n\n');
}

function evidenceLines({ proof, evidence }: TaskView): string[] {
  const doubts = evidence.doubts.map(({ text, detail, cleared_by }) => ({
    text,
    detail: detail ?? undefined,
    clearedBy: cleared_by ?? undefined,
  }));
  const assessment = {
    proof: proof && { kind: proof, detail: evidence.proof_detail ?? '' },
    doubts,
    untried: evidence.not_tried,
  };
  return assessmentLines(assessment, Infinity);
}

export function leftoverLines({ leftovers }: TaskView): string[] {
  return leftovers.map(({ what, kept_at }) => `${kept_at ? `kept at ${kept_at}` : 'deleted'}: ${what}`);
}

function attemptLine(name: string, attempt: AttemptView): string {
  const { agent, started_at, ended_at, cause, cost_usd, tokens } = attempt;
  const time = duration((ended_at ? Date.parse(ended_at) : Date.now()) - Date.parse(started_at));
  const unpriced = tokens ? `, ${tokens.input + tokens.output} tokens, cost unknown` : '';
  const line = `${name} on ${agent}${attempt.host ? ` at ${attempt.host}` : ''}, ${time}${cost_usd === null ? unpriced : `, ${dollars(cost_usd)}`}: ${cause ?? (ended_at ? 'ended' : 'running')}`;
  const edits =
    attempt.failed_edit_warnings > 0 && `  warned of three failed edits in a row (${attempt.failed_edit_warnings}x)`;
  return [line, edits, cause && deathDetail(attempt)].filter(Boolean).join('\n');
}

function deathDetail({ evidence, recovery }: AttemptView): string {
  return `  evidence: ${evidence}\n  heeler:   ${recovery ?? 'saving the work'}`;
}

export function deathList(deaths: DeathView[]): string {
  const entry = (death: DeathView): string =>
    `${death.role === 'reviewer' ? 'review of ' : ''}${death.id}  ${death.cause}  on ${death.agent}, ${ago(death.ended_at as string)}\n${deathDetail(death)}`;
  return deaths.map(entry).join('\n') || 'No attempt has died.';
}

const DONE_IN_FULL = 3;

/** What needs a decision comes first, and a long run of successes takes a line each. */
export function noticeList(notices: NoticeView[]): string {
  const entry = ({ id, state, created_at, text }: NoticeView): string =>
    `${id}  ${state}, ${ago(created_at)}\n${indent(text, '  ')}`;
  const [done, decisions] = [
    notices.filter(({ kind }) => kind === 'done'),
    notices.filter(({ kind }) => kind !== 'done'),
  ];
  if (done.length <= DONE_IN_FULL) return [...decisions, ...done].map(entry).join('\n\n') || 'No open notices.';
  const headlines = columns(
    done.flatMap(({ id, text }) => gistOf(text).map((line, index) => [index === 0 ? `  ${id}` : '', line])),
  );
  return [...decisions.map(entry), `Done (\`heeler ack --done\` acknowledges these):\n${headlines}`].join('\n\n');
}

export function statusPage(status: Status): string {
  const counts = Object.entries(status.tasks)
    .filter(([, count]) => count > 0)
    .map(([state, count]) => `${count} ${state}`);
  const agents = status.agents.map(({ name, paused, resume_at, evidence, running }) => {
    const until = resume_at
      ? comingTime(resume_at)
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

const MARKS: Record<LogEntry['kind'], string> = {
  note: '* ',
  said: '',
  call: '> ',
  result: '< ',
  output: '| ',
  fault: '! ',
};

export function logLines({ at, source, kind, text }: LogEntry): string {
  const prefix = `${clockTime(at)} ${kind === 'note' ? '' : `${oneLine(source, 30)} `}${MARKS[kind]}`;
  return text
    .trimEnd()
    .split(/\r\n?|\n/)
    .map((line) => prefix + line)
    .join('\n');
}
