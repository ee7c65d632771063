import type { ForgeRules } from './forge/pull.ts';
import type { Spec, Task } from './task/task.ts';

/** The settings that the core obeys, as they stand now for one repository. Durations are in milliseconds. */
export interface Rules {
  timeout: number;
  budget_usd?: number;
  watchdog: { max_deaths: number; max_recoveries: number; backoff: number };
  merge: { max_conflicts: number };
  forge?: ForgeRules;
  agents: Record<string, { concurrency?: number; fallback?: string; outside_budgets?: boolean }>;
  teams: Record<string, { concurrency?: number; instructions?: string }>;
}

/** All that a decision may know of the world, beside the state and the event. */
export interface Context {
  now: number;
  /** How far local time is ahead of UTC, in milliseconds. A day's budget starts at local midnight. */
  utcOffset: number;
  concurrency: number;
  dailyBudgetUsd: number;
  /** How much room the idle workspaces of this host may take. */
  poolBytes: number;
  /** Why the machine can take no more work, if it cannot. */
  lowDisk: string | null;
  rules(spec: Pick<Spec, 'repo' | 'home'>): Rules;
  /** The name of the deciding host, if it is one of several. `concurrency` and `lowDisk` are then its own. */
  host?: string;
  /** The account that the agent uses on this host. It has the agent's name, unless its `login` sets it apart. */
  accountOf(agent: string): string;
  /** Whether this host has all that the task needs, and that agent. It is asked only of one host among several. */
  canRun(task: Task, agent: string): boolean;
}

const LONGEST_BACKOFF = 15 * 60_000;

/** Doubles with each strike after the first, up to a quarter of an hour or the configured start if that is longer. */
export function backoff(rules: Rules, strikes: number): number {
  const first = rules.watchdog.backoff;
  return Math.min(first * 2 ** Math.min(strikes - 1, 30), Math.max(first, LONGEST_BACKOFF));
}
