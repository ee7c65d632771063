import { charge, isOutsideBudgets, isPaidByUse, notePayer, noteUnpricedWork } from '../account/spend.ts';
import type { Decision } from '../decision.ts';
import type { Progress } from '../jobs.ts';
import { hasDied } from './outcome.ts';
import type { Attempt, Payer, Task } from './task.ts';
import { latestAttempt } from './task.ts';

/** What some attempts have cost. */
export interface Cost {
  /** Null if nothing is known, or if a part is not: a sum that leaves a part out is no cost. */
  usd: number | null;
  /** The sum of what was reported. Null if nothing was. */
  knownUsd: number | null;
}

export function costFrom(knownUsd: number | null, isPartUnknown: boolean): Cost {
  // The nothing that was spent on a refused request must not stand for work at an unknown price.
  return isPartUnknown ? { usd: null, knownUsd: knownUsd || null } : { usd: knownUsd, knownUsd };
}

export function costOf(attempts: Attempt[]): Cost {
  const known = attempts.flatMap((attempt) => attempt.usd ?? []);
  return costFrom(
    known.length > 0 ? known.reduce((sum, usd) => sum + usd) : null,
    attempts.some((attempt) => attempt.unpriced),
  );
}

export function isEstimated(attempts: Attempt[]): boolean {
  return attempts.some((attempt) => attempt.isEstimate);
}

/** A subscription is named only if it has covered all the work. */
export function paidBy({ attempts, payer }: Task): Exclude<Payer, 'unknown'> | null {
  const payers = attempts.flatMap((attempt) => (attempt.working && attempt.payer) || []);
  const chief = (['api_key', 'extra_usage', 'unknown'] as const).find((each) => payers.includes(each)) ?? payer;
  return chief === 'unknown' ? null : chief;
}

/** Charges what the attempt has spent since its last report to the task, and to the day. */
export function countSpending(decision: Decision, task: Task, attempt: Attempt, progress: Progress): void {
  const { payer, usd, unpriced } = progress;
  const before = { usd: attempt.usd ?? 0, paid: paidByUse(attempt) };
  if (payer) notePayer(decision, task, attempt, payer, progress.paysUntil);
  attempt.usd = usd ?? attempt.usd;
  attempt.isEstimate = progress.isEstimate;
  attempt.prepaidUsd = progress.prepaidUsd;
  if (unpriced) attempt.unpriced = true;
  if (isOutsideBudgets(task, attempt.agent, decision.context)) return;
  task.tally.usd += (attempt.usd ?? 0) - before.usd;
  if (paidByUse(attempt) !== before.paid) charge(decision, paidByUse(attempt) - before.paid);
  if (unpriced && progress.working && isPaidByUse(attempt.payer)) noteUnpricedWork(decision);
}

/** A run may show who pays only at its end, and then all its cost counts at once. */
function paidByUse({ payer, usd, prepaidUsd = 0 }: Attempt): number {
  return isPaidByUse(payer) ? Math.max(0, (usd ?? 0) - prepaidUsd) : 0;
}

/** The tokens that the running attempt's conversation had used before it. */
export function tokensBefore(task: Task): { input: number; output: number } {
  const { attempts } = task;
  const total = { input: 0, output: 0 };
  const { agent, resumed } = latestAttempt(task);
  const own = resumed ? attempts.filter((attempt) => attempt.role === 'worker' && attempt.agent === agent) : [];
  for (const { activity } of own.slice(own.findLastIndex((attempt) => !attempt.resumed))) {
    total.input += activity?.tokens?.input ?? 0;
    total.output += activity?.tokens?.output ?? 0;
  }
  return total;
}

/** Enters an attempt that has ended in the statistics. */
export function countAttempt(decision: Decision, task: Task, attempt: Attempt): void {
  const { agent, death, usd, unpriced, activity } = attempt;
  decision.count(task, 'attempts', 1, agent);
  decision.count(
    task,
    'tool_calls',
    Object.values(activity?.callsByTool ?? {}).reduce((sum, calls) => sum + calls, 0),
    agent,
  );
  if (death && hasDied(attempt)) decision.count(task, `cause ${death.cause}`, 1, agent);
  if (usd !== null) decision.count(task, 'cost_usd', usd, agent);
  if (unpriced) decision.count(task, 'unpriced', 1, agent);
}
