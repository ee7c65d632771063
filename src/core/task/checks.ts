export interface Check {
  name: string;
  /** Masked if it holds a secret. The command itself is then in `sealed`, which only its home can open. */
  run: string;
  sealed?: string;
  timeout: number;
  /** The task's own goal, which is expected to fail on the base. */
  goal: boolean;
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
  reviewer: string | null;
  maxFailures: number;
  mergeVia: 'local' | 'pr';
  remote: string;
}

export interface CheckResult {
  name: string;
  /** Null for a rule of the gate itself, such as `protect`. */
  run: string | null;
  status: 'passed' | 'failed' | 'timed_out' | 'cannot_run' | 'fails_on_base';
  output: string;
  ms: number;
  /** Set if it ran confined and did not pass: what its output shows that the sandbox refused. */
  refusals?: Denial[];
}

export interface Denial {
  what: string;
  /** The line of configuration that would allow it. */
  allow: string;
}
