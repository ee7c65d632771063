import { readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import pLimit from 'p-limit';
import type { World } from '../../test/support/world.ts';
import { markOf, SHARED_FILE } from './agent.ts';
import { allChecks, failureOf, type Gate } from './project.ts';
import type { NightTask } from './tasks.ts';

export interface Span {
  kind: 'agent' | 'check' | 'setup';
  from: number;
  to: number;
}

/** The runs of agents, checks and set-ups, in seconds. */
export function spansOf(w: World): Span[] {
  const lines = readFileSync(join(w.env.NIGHT, 'times'), 'utf8').split('\n').filter(Boolean);
  return lines
    .map((line) => line.split(' '))
    .map(([kind, from, to]) => ({ kind: kind as Span['kind'], from: Number(from), to: Number(to) }));
}

/** For how long at least one of them ran. */
export function covered(spans: Span[]): number {
  let [total, end] = [0, 0];
  for (const { from, to } of spans.toSorted((a, b) => a.from - b.from)) {
    total += Math.max(0, to - Math.max(from, end));
    end = Math.max(end, to);
  }
  return total;
}

export function hasLanded(w: World, task: NightTask): boolean {
  const files = w.filesIn('main');
  if (!files.includes(markOf(task))) return false;
  return (
    task.fault !== 'conflict' || (files.includes(SHARED_FILE) && w.git('show', `main:${SHARED_FILE}`).includes(task.id))
  );
}

/** Whether each commit that main has stood at since `start` passes in a fresh clone. */
export function judgeTips(w: World, start: string, gate: Gate): Promise<boolean[]> {
  const stoodAt = w.git('log', '--walk-reflogs', '--format=%H', 'main').split('\n');
  const tips = new Set(stoodAt.slice(0, stoodAt.lastIndexOf(start)));
  const twoAtOnce = pLimit(2);
  const passes = async (tip: string): Promise<boolean> => {
    const dir = join(w.root, `clone-${tip}`);
    const clone = `git clone --quiet . '${dir}'; cd '${dir}'; git checkout --quiet ${tip}`;
    const failure = await failureOf(w, `${clone}\n${gate.setup}\n${allChecks(gate)}`);
    rmSync(dir, { recursive: true, force: true });
    return failure === null;
  };
  return Promise.all([...tips].map((tip) => twoAtOnce(passes, tip)));
}
