/** The settings that the core obeys, as they stand now for one repository. Durations are in milliseconds. */
export interface Rules {
  timeout: number;
  budget_usd?: number;
  watchdog: { max_deaths: number; max_recoveries: number; backoff: number };
  merge: { max_conflicts: number };
  agents: Record<string, { concurrency?: number; fallback?: string }>;
  teams: Record<string, { concurrency?: number }>;
}

/** All that a decision may know of the world, beside the state and the event. */
export interface Context {
  now: number;
  /** How far local time is ahead of UTC, in milliseconds. A day's budget starts at local midnight. */
  utcOffset: number;
  concurrency: number;
  dailyBudgetUsd: number;
  /** Why the machine can take no more work, if it cannot. */
  lowDisk: string | null;
  rules(repo: string): Rules;
}

const LONGEST_BACKOFF = 15 * 60_000;

/** Doubles with each strike after the first, up to a quarter of an hour or the configured start if that is longer. */
export function backoff(rules: Rules, strikes: number): number {
  const first = rules.watchdog.backoff;
  return Math.min(first * 2 ** Math.min(strikes - 1, 30), Math.max(first, LONGEST_BACKOFF));
}
