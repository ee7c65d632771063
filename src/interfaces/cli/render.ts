import type { TaskRow } from '../../app/operations/views.ts';
import type { PlannedTask, TaskView } from '../../contract/views.ts';
import { costText, listed, oneLine, plural } from '../../core/text/format.ts';
import { repoName } from '../../core/text/repos.ts';
import { LANDING_WORDS, pullLine } from '../../core/text/summary.ts';
import type { LogEntry } from '../../platform/store/task-logs.ts';
import { ago, clockTime, columns, comingTime } from './terminal.ts';

function outcome({ state, overall, reason, landing, pull }: TaskView | TaskRow): string {
  if (pull?.waits_for && !reason) return `${pullLine(pull)}, waits: ${pull.waits_for}`;
  if (state === 'cancelled') return '';
  return state === 'done' ? `${overall}${landing === 'merged' ? ', merged' : ''}` : (reason ?? overall ?? '');
}

export function taskLine(task: TaskView | TaskRow): string {
  const until = task.resume_at ? ` until ${comingTime(task.resume_at)}` : '';
  return `${task.id} ${task.state}${outcome(task) && ` (${outcome(task)})`}${until}`;
}

export const TASK_HEADINGS = ['ID', 'STATE', 'RESULT', 'AGENT', 'TRIES', 'COST', 'ADDED', 'REPO', 'TASK'];

/** The name of its repository is long enough to tell it from the other `repos`. */
export function taskCells(task: TaskRow, repos: string[]): string[] {
  return [
    task.id,
    task.state,
    task.state === 'done' && task.landing ? `${task.overall}, ${LANDING_WORDS[task.landing]}` : outcome(task),
    task.agent,
    String(task.tries),
    task.tries > 0 ? costText(task.cost_usd, task.known_cost_usd) : '-',
    ago(task.createdAt),
    repoName(task.repo, repos),
    task.title,
  ];
}

/** A narrow one leaves out the agent, the figures and a repository that all have, to make room for the titles. */
export function taskTable(tasks: TaskRow[], isNarrow = false): string {
  const repos = [...new Set(tasks.map(({ repo }) => repo))];
  const rows = [TASK_HEADINGS, ...tasks.map((task) => taskCells(task, repos))];
  return columns(isNarrow ? rows.map((cells) => cells.toSpliced(3, repos.length > 1 ? 4 : 5)) : rows);
}

export function plannedTable(tasks: PlannedTask[]): string {
  if (tasks.length === 0) return 'Nothing would be added.';
  const rows = tasks.map(({ id, after, title }) => [id, listed(after, 2) || '-', title]);
  return `${columns([['ID', 'AFTER', 'TASK'], ...rows])}\n${plural(tasks.length, 'task')} would be added.`;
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
