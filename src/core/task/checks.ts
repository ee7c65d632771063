import type { ForgePlace } from '../forge/pull.ts';

export interface Check {
  name: string;
  /** Masked if it holds a secret. The command itself is then in `sealed`, which only its home can open. */
  run: string;
  sealed?: string;
  timeout: number;
  /** The task's own goal, which is expected to fail on the base. */
  goal: boolean;
  /** Where it runs, if not at the top of the repository. */
  dir?: string;
  /** It is skipped unless a changed file matches one of these. */
  paths?: string[];
}

/** Read from the user's checkout when the task is added or retried, so that its agent cannot edit it. */
export interface GateConfig {
  setup: string | null;
  /** As a check's `sealed`. */
  sealedSetup?: string;
  setupTimeout: number;
  copy: string[];
  checks: Check[];
  protect: string[];
  /** What the project adds to the yardstick. */
  tests?: string[];
  requiresProof?: boolean;
  reviewer: string | null;
  maxFailures: number;
  mergeVia: 'local' | 'pr';
  /** Set if work lands as one commit for each task. */
  landing?: { hooks: boolean; sign: boolean; signoff: boolean };
  remote: string;
  /** The remote that takes the pull requests, if `remote` is a fork of it. */
  upstream?: string;
  /** Set if heeler sees pull requests through. */
  forge?: ForgePlace;
  pullTemplate?: string;
  /** Why no pull request can be opened. */
  pullFault?: string;
  /** The package managers and build tools of the project, which an agent may run. */
  tools: string[];
  /** The blob of each heeler.toml that it was read from; null for one that git does not have. */
  sources: Record<string, string | null>;
  /** A digest of the task's environment. Only tasks with the same one are checked together. */
  environment: string;
}

export const CHECK_STATUSES = [
  'passed',
  'flaky',
  'skipped',
  'failed',
  'timed_out',
  'cannot_run',
  'fails_on_base',
] as const;

export interface CheckResult {
  name: string;
  /** Null for a rule of the gate itself, such as `protect`. */
  run: string | null;
  dir?: string;
  status: (typeof CHECK_STATUSES)[number];
  output: string;
  ms: number;
  /** Set if it ran confined and did not pass: what its output shows that the sandbox refused. */
  refusals?: Denial[];
  /** It failed with an error that says that the network cannot be reached. */
  isOffline?: boolean;
}

export interface Denial {
  what: string;
  /** The line of configuration that would allow it. */
  allow: string;
}
/** The name of the result of a set-up. */
export const SETUP = 'setup';

export function isFailure({ status }: Pick<CheckResult, 'status'>): boolean {
  return status !== 'passed' && status !== 'flaky' && status !== 'skipped';
}

/** Equal for checks, and results, of the same command in the same folder. */
export function keyOf({ run, dir = '' }: Pick<CheckResult, 'run' | 'dir'>): string {
  return `${dir}\n${run}`;
}

/** One check for each command. It is a goal if any of them is, and is skipped only where all of them would be. */
export function distinct(checks: Check[]): Check[] {
  const byKey = new Map<string, Check>();
  for (const check of checks) {
    const earlier = byKey.get(keyOf(check)) ?? check;
    const paths = earlier.paths && check.paths && [...new Set([...earlier.paths, ...check.paths])];
    byKey.set(keyOf(check), { ...check, goal: earlier.goal || check.goal, paths });
  }
  return [...byKey.values()];
}

/** Whether two gates ask the same of the work. */
export function isSameGate(one: GateConfig, other: GateConfig): boolean {
  const demands = ({ setup, copy, checks, protect, reviewer, tests = [], requiresProof = false }: GateConfig): string =>
    JSON.stringify([
      setup,
      copy,
      checks.map((check) => [keyOf(check), check.paths]),
      protect,
      reviewer,
      tests,
      requiresProof,
    ]);
  return demands(one) === demands(other);
}
