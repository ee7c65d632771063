import type { Decision } from '../decision.ts';
import type { Fleet, Ledger } from '../fleet.ts';
import type { Context } from '../rules.ts';
import type { Attempt, Payer, Task } from '../task/task.ts';

export const DAY = 86_400_000;

/** The local day, counted from 1970. */
export function today({ now, utcOffset }: Pick<Context, 'now' | 'utcOffset'>): number {
  return Math.floor((now + utcOffset) / DAY);
}

export function nextMidnight(context: Context): number {
  return (today(context) + 1) * DAY - context.utcOffset;
}

/** What cannot be shown to be prepaid counts as paid by use. */
export function isPaidByUse(payer: Payer | null | undefined): boolean {
  return Boolean(payer) && payer !== 'subscription';
}

export function isOutsideBudgets({ spec }: Task, agent: string, context: Context): boolean {
  return context.rules(spec).agents[agent]?.outside_budgets === true;
}

/** Whether the daily budget would count the task's next attempt on that agent. */
export function wouldSpend(fleet: Fleet, task: Task, agent: string, context: Context): boolean {
  if (isOutsideBudgets(task, agent, context)) return false;
  const paysUntil = fleet.accounts.get(context.accountOf(agent))?.paysUntil ?? 0;
  return (agent === task.spec.agent && isPaidByUse(task.payer)) || paysUntil > context.now;
}

/** Remembers who pays, so that later attempts wait for the daily budget and are not started only to be stopped. */
export function notePayer(decision: Decision, task: Task, attempt: Attempt, payer: Payer, until?: number): void {
  if (attempt.payer === payer) return;
  attempt.payer = payer;
  const isOwnAgent = attempt.agent === task.spec.agent;
  if (isPaidByUse(payer) && (!isOwnAgent || task.payer === 'subscription'))
    decision.account(decision.context.accountOf(attempt.agent)).paysUntil = until ?? nextMidnight(decision.context);
  if (isOwnAgent && payer !== 'extra_usage') task.payer = payer;
}

/** What has been paid for by use since local midnight. */
export function spentToday(ledger: Ledger, context: Context): number {
  return ledger.spend.day === today(context) ? ledger.spend.usd : 0;
}

export function isOverDailyBudget(ledger: Ledger, context: Context): boolean {
  return spentToday(ledger, context) >= context.dailyBudgetUsd;
}

/** `usd` is negative when an agent's final figure is below the running estimate. */
export function charge(decision: Decision, usd: number): void {
  const ledger = decision.ledger();
  ledger.spend = { day: today(decision.context), usd: Math.max(0, spentToday(ledger, decision.context) + usd) };
}

export function noteUnpricedWork(decision: Decision): void {
  if (!hasUnpricedWork(decision.peekLedger(), decision.context))
    decision.ledger().unpricedDay = today(decision.context);
}

/** Whether work of unknown cost was paid for by use today, which `spentToday` leaves out. */
export function hasUnpricedWork(ledger: Ledger, context: Context): boolean {
  return ledger.unpricedDay === today(context);
}
