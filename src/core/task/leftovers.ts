import type { Decision } from '../decision.ts';
import { listed } from '../text/format.ts';
import { attemptNumber, type Kept, type Task } from './task.ts';

/** The history has the rest. */
const MOST_REMEMBERED = 100;

/** What heeler has found in a worktree that is no part of the task's work. */
export interface Leftovers {
  kept: Pick<Kept, 'what' | 'place'>[];
  /** Paths that are deleted with nothing but their names kept. */
  dropped: string[];
}

export function keptRefs(task: string): string {
  return `refs/heeler/kept/${task}`;
}

export function keptRef(task: string, commit: string): string {
  return `${keptRefs(task)}/${commit.slice(0, 12)}`;
}

/** Work that could not be put on the task's branch is kept instead. */
export function isKept({ id, kept }: Task, commit: string): boolean {
  return kept.some(({ place }) => place === keptRef(id, commit));
}

/** A job that is repeated reports the same again, which changes nothing. */
export function noteLeftovers(decision: Decision, task: Task, { kept, dropped }: Leftovers): void {
  for (const { what, place } of kept.filter((one) => !task.kept.some((known) => known.place === one.place))) {
    task.kept = [...task.kept, { what, place, attempt: attemptNumber(task) }].slice(-MOST_REMEMBERED);
    decision.note(task, 'kept', `kept at ${place}: ${what}`);
  }
  const fresh = dropped.filter((path) => !task.dropped.includes(path));
  if (fresh.length === 0) return;
  task.dropped = [...task.dropped, ...fresh].slice(-MOST_REMEMBERED);
  decision.note(task, 'dropped', `deleted from its worktree, and in no commit: ${listed(fresh, 1_000)}`);
}
