import { required } from '../errors.ts';
import { type Check, type CheckResult, isFailure } from '../task/checks.ts';
import type { Survey } from './assessment.ts';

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
  /** It failed before any assertion, because something did not compile or import. */
  failedToLoad?: boolean;
  /** It ran only the test files that the trial named. */
  isNarrowed?: boolean;
  tests?: TestReport;
  /** It gave no count of tests, as it has done on other commits. */
  lacksUsualCount?: boolean;
}

export interface TestReport {
  /** Without the skipped ones. Unset if the runner does not say. */
  ran?: number;
  /** The first of them. */
  failures: TestFailure[];
  /** The id of the stored list of their names, if the runner gives them all. */
  names?: string;
  /** The first of the tests that the list in the trial's `compareWith` lacks. */
  lost?: string[];
  /** In some test file no test ran. */
  hasEmptyFiles?: boolean;
}

export interface TestFailure {
  name: string;
  message: string;
}

export type Side = 'work' | 'base';

/**
 * The trials that follow a pass. `oldTests` and `oldCode` run the survey's mixes, and `count` asks how many tests the
 * base ran. `copy` runs the work itself in the same way, to show that a failure of theirs means something.
 */
export type LaterSide = 'oldTests' | 'oldCode' | 'count' | 'copy';

/** Checks to be run on one commit, after the set-up. This is all that a job of the gate does. */
export interface Trial {
  side: Side | LaterSide;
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
  /** Where the runner allows, only these test files are run. */
  only?: string[];
  /** The `names` of the work's report. */
  compareWith?: string;
  /** It is answered from a remembered run, or not at all. */
  isOptional?: boolean;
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
  survey?: Survey;
}

export interface CheckEvidence extends Record<Side, Run[]>, Partial<Record<LaterSide, Run[]>> {
  check: Check;
}

export function noEvidence(checks: Check[], facts: Omit<Evidence, 'setup' | 'checks'>): Evidence {
  return { ...facts, setup: { work: [], base: [] }, checks: checks.map((check) => ({ check, work: [], base: [] })) };
}

export function isTrial(next: object): next is Trial {
  return 'side' in next;
}

/** The check, after those that built something which it may need. */
export function withBuilders({ checks }: Evidence, runs: CheckEvidence): Check[] {
  const builders = checks.slice(0, checks.indexOf(runs)).filter(({ work }) => work[0]?.leavesFiles);
  return [...builders, runs].map(({ check }) => check);
}

export function passedChecks({ checks }: Evidence): CheckEvidence[] {
  return checks.filter(({ work }) => work.some(({ status }) => status === 'passed'));
}

export function passOf({ check, work }: CheckEvidence): Run {
  return required(
    work.find((run) => !isFailure(run)),
    `a pass of ${check.name}`,
  );
}
