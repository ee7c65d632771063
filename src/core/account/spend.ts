import type { Decision } from '../decision.ts';
import type { Ledger } from '../fleet.ts';
import type { Context } from '../rules.ts';

export const DAY = 86_400_000;

/** The local day, counted from 1970. */
export function today({ now, utcOffset }: Pick<Context, 'now' | 'utcOffset'>): number {
  return Math.floor((now + utcOffset) / DAY);
}

export function nextMidnight(context: Context): number {
  return (today(context) + 1) * DAY - context.utcOffset;
}

/** What API keys have paid for since local midnight. */
export function spentToday(ledger: Ledger, context: Context): number {
  return ledger.spend.day === today(context) ? ledger.spend.usd : 0;
}

export function isOverDailyBudget(ledger: Ledger, context: Context): boolean {
  return spentToday(ledger, context) >= context.dailyBudgetUsd;
}

/** `usd` is negative when an agent's final figure is below the running estimate. */
export function chargeApiKey(decision: Decision, usd: number): void {
  const ledger = decision.ledger();
  ledger.spend = { day: today(decision.context), usd: Math.max(0, spentToday(ledger, decision.context) + usd) };
}

export function noteUnpricedWork(decision: Decision): void {
  if (!hasUnpricedWork(decision.peekLedger(), decision.context))
    decision.ledger().unpricedDay = today(decision.context);
}

/** Whether API keys were used today for work of unknown cost, which `spentToday` leaves out. */
export function hasUnpricedWork(ledger: Ledger, context: Context): boolean {
  return ledger.unpricedDay === today(context);
}
