import type { Check, CheckResult } from '../task/checks.ts';

/** What one run of a check has shown. */
export interface Run extends CheckResult {
  /** When it began. */
  at: number;
  /** Whether its test runner has reported any test. Unset if no runner's summary was recognised. */
  ranTests?: boolean;
  /** The tracked files that it changed, each with the number of lines. */
  edits?: Record<string, number>;
  /** It left new files, which a later check may need. */
  leavesFiles?: boolean;
  /** It failed because a port was in use. */
  hasCollided?: boolean;
}

export type Side = 'work' | 'base';

/** Checks to be run on one commit, after the set-up. This is all that a job of the gate does. */
export interface Trial {
  side: Side;
  /** Null for work in place. */
  commit: string | null;
  checks: Check[];
  /** Checks with `paths` are skipped unless one of those has changed since this commit. */
  changedSince?: string;
  stopsAtFailure?: boolean;
  /** No other check of this repository, or of this machine, may run meanwhile. */
  alone?: 'repository' | 'machine';
  /** An earlier run of the last check may stand for this one, if it began after the time given for its outcome. */
  reuse?: { passedAfter: number; failedAfter: number };
  /** The set-up runs even if what it made earlier still fits. */
  needsFreshSetup?: boolean;
}

export interface TrialResult {
  setupFailure: Run | null;
  runs: Run[];
}

/** The commit to be judged, and the runs that have been made for that. */
export interface Evidence {
  commit: string | null;
  /** What the work is compared with. Null for work in place. */
  base: string | null;
  changedSince: string | null;
  /** A `batch` is several tasks, so its failure is traced by halving it. A `merge` has passed its goals before. */
  subject: 'task' | 'merge' | 'batch';
  startedAt: number;
  /** Runs on the base from before this time are not trusted. */
  trustedAfter: number;
  /** Only the set-ups that failed on the work, and any that was run on the base to compare. */
  setup: Record<Side, Run[]>;
  checks: CheckEvidence[];
}

export interface CheckEvidence extends Record<Side, Run[]> {
  check: Check;
}

export function noEvidence(checks: Check[], facts: Omit<Evidence, 'setup' | 'checks'>): Evidence {
  return { ...facts, setup: { work: [], base: [] }, checks: checks.map((check) => ({ check, work: [], base: [] })) };
}
