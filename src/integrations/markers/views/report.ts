import { appendFileSync, existsSync, mkdirSync } from 'node:fs';
import { dirname, isAbsolute, join, relative, resolve } from 'node:path';
import { endingOf, stateOf } from '../../../core/task/phase.ts';
import { type Task, unresolved, workersOf } from '../../../core/task/task.ts';
import { fenced, indent, oneLine } from '../../../core/text/format.ts';
import { checkOutcome } from '../../../core/text/notices.ts';
import type { AuditRow, AuditTrail } from '../../../platform/audit/trail.ts';
import type { Layout } from '../../../platform/config/marker-layout.ts';
import { reportFileOf } from '../../../platform/config/team-report.ts';
import { readIfPresent } from '../../../platform/system/files.ts';
import { maskShapes } from '../../../platform/system/secrets.ts';
import { nameOf } from '../names.ts';
import { promptFile } from './prompts.ts';

const MOST_RECORDS = 100_000;

/** Programs parse the Korean form. */
const WORDS = {
  en: {
    statistics: '## Session statistics',
    total: '- Tool calls in all:',
    files: '### Files changed',
    tools: '### Calls by tool',
    unresolved: '## Unresolved issues',
    times: '',
  },
  ko: {
    statistics: '## 세션 통계',
    total: '- 총 도구 호출:',
    files: '### 수정 파일 목록',
    tools: '### 도구 사용 현황',
    unresolved: '## 미해결 이슈',
    times: '회',
  },
};
export type Language = keyof typeof WORDS;
type Words = (typeof WORDS)[Language];

interface Use {
  target: string;
  tool: string;
}

/** Adds each section once to the team's report or, if there is none, to a retrospective. It only ever appends. */
export async function completeReport(layout: Layout, audit: AuditTrail, task: Task, language: Language): Promise<void> {
  const words = WORDS[language];
  const file = reportFileOf(layout, task) ?? join(layout.retrospectives, `${nameOf(task)}.md`);
  const raw = readIfPresent(file) ?? '';
  const text = raw.replaceAll('\r\n', '\n').normalize();
  const hasStatistics = Object.values(WORDS).some(({ statistics, total }) => text.includes(`${statistics}\n${total}`));
  const issues = unresolvedIssues(task, words);
  const sections = [
    !hasStatistics && statistics(task, await usesOf(layout, audit, task), words),
    !text.includes(issues.normalize()) && issues,
  ].filter(Boolean);
  if (sections.length === 0) return;
  const gap = text === '' || text.endsWith('\n\n') ? '' : text.endsWith('\n') ? '\n' : '\n\n';
  const addition = `${gap}${sections.join('\n\n')}\n`;
  mkdirSync(dirname(file), { recursive: true });
  appendFileSync(file, raw.includes('\r\n') ? addition.replaceAll('\n', '\r\n') : addition);
}

async function usesOf(layout: Layout, audit: AuditTrail, task: Task): Promise<Use[]> {
  const workers = workersOf(task);
  const prompts = new Set(workers.map((attempt) => promptFile(layout, task, attempt)));
  const dispatches = [...prompts].filter((path) => existsSync(path));
  const wasWatched = workers.some(({ activity }) => activity !== null);
  const records = wasWatched ? await audit.find({ task: task.id, kinds: ['edit', 'command'] }, MOST_RECORDS) : [];
  return [
    ...records
      .filter(({ kind, outcome }) => kind === 'command' || outcome === 'ok')
      .map((record) => ({ target: targetOf(layout, record), tool: record.tool })),
    ...dispatches.map((path) => ({ target: relative(layout.root, path), tool: 'dispatch' })),
  ];
}

function targetOf({ root }: Layout, { file, repo }: AuditRow): string {
  if (file === null) return 'bash_cmd';
  const inside = relative(root, resolve(repo, file));
  return oneLine(inside.startsWith('..') || isAbsolute(inside) ? file : inside, 300);
}

function statistics(task: Task, uses: Use[], words: Words): string {
  const calls = ranked([
    ...workersOf(task).flatMap(({ activity }) => Object.entries(activity?.callsByTool ?? {})),
    ...uses.filter(({ tool }) => tool === 'dispatch').map(({ tool }): Count => [tool, 1]),
  ]);
  const toolsOf = new Map<string, Count[]>();
  for (const { target, tool } of uses) toolsOf.set(target, ranked([...(toolsOf.get(target) ?? []), [tool, 1]]));
  const files = ranked(uses.map(({ target }) => [target, 1])).map(
    ([target, count]) => `- ${target}: ${count}${words.times} (${toolsOf.get(target)?.[0]?.[0]})`,
  );
  const tools = calls.map(([tool, count]) => `- ${oneLine(tool, 100)}: ${count}${words.times}`);
  const total = calls.reduce((sum, [, count]) => sum + count, 0);
  const parts = [
    [words.statistics, `${words.total} ${total}${words.times}`],
    [words.files, ...files],
    [words.tools, ...tools],
  ];
  return parts.map((lines) => lines.join('\n')).join('\n\n');
}

type Count = [name: string, count: number];

/** Adds up the counts of each name, highest first. */
function ranked(counts: Count[]): Count[] {
  const totals = new Map<string, number>();
  for (const [name, count] of counts) totals.set(name, (totals.get(name) ?? 0) + count);
  return [...totals].sort(([, a], [, b]) => b - a);
}

function unresolvedIssues(task: Task, words: Words): string {
  const checks = unresolved(task).map((result) => {
    const output = result.output.replaceAll('\r', '').trim();
    return `- ${oneLine(checkOutcome(result), 300)}${output && `\n${indent(fenced(output), '  ')}`}`;
  });
  const reason =
    stateOf(task) === 'escalated'
      ? [`- ${endingOf(task)?.reason}: ${oneLine(endingOf(task)?.detail ?? '', 2_000)}`]
      : [];
  // Accepting the work leaves its checks as they were, and must not list them again.
  const items = task.overall === 'ACCEPTED' ? [] : [...checks, ...reason];
  return items.length > 0 ? maskShapes([words.unresolved, ...items].join('\n')) : '';
}
