import type { Outcome } from '../outcomes.ts';
import { endingOf, stateOf } from './phase.ts';
import { type Attempt, lastWorker, type Task } from './task.ts';

/** An attempt that heeler stopped for its own reasons, as with `down --kill`, has not died. */
export function hasDied({ death }: Attempt): boolean {
  return death !== null && !death.blameless;
}

/** When its agent stopped working, or null while it runs. */
export function endOf({ startedAt, endedAt, exitedAt = Infinity }: Attempt): number | null {
  return endedAt === null ? null : Math.max(startedAt, Math.min(exitedAt, endedAt));
}

/** What became of an attempt. Every interface shows this. */
export function outcomeOf(task: Task, attempt: Attempt): Outcome {
  if (attempt.endedAt === null) return 'running';
  if (attempt.death) return hasDied(attempt) ? 'died' : 'stopped';
  if (attempt.role === 'reviewer') return 'reviewed';
  if (attempt.question !== null) return 'asked';
  if (attempt.outcome) return attempt.outcome;
  if (attempt !== lastWorker(task)) return 'ended';
  return endingOutcome(task) ?? (stateOf(task) === 'merging' ? verdictOf(task) : 'checking');
}

/** Keeps the outcome with the attempt, since a retry forgets the ending. A failure says more than its escalation. */
export function keepOutcome(task: Task, outcome = endingOutcome(task)): void {
  const attempt = lastWorker(task);
  if (!attempt || !outcome) return;
  if (outcome === 'escalated' || outcome === 'cancelled') attempt.outcome ??= outcome;
  else attempt.outcome = outcome;
}

function endingOutcome(task: Task): Outcome | undefined {
  const state = endingOf(task)?.state;
  return state === 'done' ? verdictOf(task) : state;
}

function verdictOf({ overall }: Task): Outcome {
  return overall === 'ACCEPTED' ? 'accepted' : overall === 'UNCHECKED' ? 'unchecked' : 'passed';
}
