import { readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { attemptId } from '../../core/ids.ts';
import { type Task, workersOf } from '../../core/task/task.ts';
import { clip } from '../../core/text/format.ts';
import type { Layout } from './marker-layout.ts';

const LONGEST_REPORT = 100_000;

/** The first of these ids that has a file in `reports/`. */
export function findReport({ reports }: Layout, names: string[]): string | undefined {
  const paths = names.map((name) => join(reports, `${name}.md`));
  return paths.find((path) => statSync(path, { throwIfNoEntry: false })?.isFile());
}

/** The team's latest report since the task was last opened, under whichever of its ids. */
export function reportFileOf(layout: Layout | null, task: Task): string | undefined {
  // A marker that opens a task makes an attempt that takes no time.
  const opening = workersOf(task).findLast(({ marker, startedAt, endedAt }) => marker && startedAt === endedAt);
  const openedAt = Math.max(task.retriedAt, opening?.startedAt ?? 0);
  const attempts = workersOf(task).filter(({ startedAt }) => startedAt >= openedAt);
  const names = attempts.reverse().flatMap(({ marker, number }) => [marker ?? [], attemptId(task.id, number)].flat());
  return layout ? findReport(layout, [...names, task.id]) : undefined;
}

/** All that the agent has said of its work: its last message, and its report. */
export function accountOf(layout: Layout | null, task: Task): string {
  const file = reportFileOf(layout, task);
  if (!file) return task.summary;
  const text = new TextDecoder().decode(readFileSync(file)).replaceAll('\r\n', '\n');
  return `${task.summary}\n\nFrom ${file}:\n\n${clip(text, LONGEST_REPORT)}`.trim();
}
