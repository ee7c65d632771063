import type { Death } from '../death.ts';
import { duration } from '../text/format.ts';
import { longestLoop, STOP_AT } from './loops.ts';
import { hasFinalResult, type Observation } from './observation.ts';

/** How long a process may stay after it has said that it is finished. */
const LINGER_MS = 3_000;
const MOST_OVERFLOWS = 5;

export interface Limits {
  /** Null for a set-up or a check, which may be silent for as long as it may run. */
  silence: { grace: number; stallAfter: number; toolTimeout: number } | null;
  /** The running time that is left. */
  timeout: number;
  /** How long a command in the background is waited for after the result. */
  backgroundWait?: number;
}

/** Times on the run's own clock, which stands still while the machine sleeps or the daemon is away. */
export interface Vitals {
  now: number;
  /** When this daemon began to watch. */
  since: number;
  lastOutput: number | null;
  lastFileChange: number | null;
  lastCpu: number | null;
  /** When the worker said, through `heeler done` or `heeler blocked`, that it had finished. */
  claimed: number | null;
}

export type Ruling =
  /** `silent` is final only after the worktree and the processes have been checked for activity. */
  { kind: 'silent'; death: Death } | { kind: 'dead'; death: Death } | { kind: 'lingering' };

/** Whether the run must be ended now, and why. */
export function rule(seen: Observation, vitals: Vitals, limits: Limits): Ruling | null {
  const { now } = vitals;
  const quietFor = now - (vitals.lastOutput ?? vitals.since);
  const hasClaimed = vitals.claimed !== null && now - vitals.claimed >= LINGER_MS && seen.open.length === 0;
  if ((hasFinalResult(seen) || hasClaimed) && quietFor >= LINGER_MS) return { kind: 'lingering' };
  if (seen.result && !seen.subagents && quietFor >= (limits.backgroundWait ?? Infinity)) return { kind: 'lingering' };
  if (now >= limits.timeout) {
    return {
      kind: 'dead',
      death: seen.trouble ?? { cause: 'timeout', evidence: 'the task has used up its running time (timeout)' },
    };
  }

  const loop = seen.histories?.map(({ calls }) => longestLoop(calls)).find(({ repeats }) => repeats >= STOP_AT);
  if (loop) {
    const evidence = `${loop.repeats} times in a row with the same result: ${loop.calls.join('; ')}`;
    return { kind: 'dead', death: { cause: 'tool_loop', evidence } };
  }
  if ((seen.overflows ?? 0) >= MOST_OVERFLOWS) {
    const evidence = 'it keeps compacting its conversation, which still does not fit';
    return { kind: 'dead', death: { cause: 'context_limit', evidence } };
  }
  // An agent that sleeps until its quota returns would hold a slot for hours.
  if (seen.trouble?.cause === 'usage_limit' && !seen.result && quietFor >= LINGER_MS) {
    return { kind: 'dead', death: seen.trouble };
  }

  const evidence = limits.silence && overdue(seen, vitals, limits.silence);
  return evidence ? { kind: 'silent', death: seen.trouble ?? { cause: 'heartbeat_stale', evidence } } : null;
}

function overdue(seen: Observation, vitals: Vitals, limits: NonNullable<Limits['silence']>): string | null {
  const { now, since, lastOutput, lastFileChange, lastCpu } = vitals;
  const silenceAfter = (...times: (number | null)[]): number =>
    now - Math.max(since, ...times.map((time) => time ?? since));
  const past = (silence: number, limit: number, text: string): string | null =>
    silence >= limit ? `${text} for ${duration(silence)}` : null;

  if (seen.open.length > 0 || seen.background > 0) {
    const what = seen.open[0] ? `${seen.open[0].tool} ${seen.open[0].summary}` : 'background work';
    return past(silenceAfter(lastOutput), limits.toolTimeout, `${what} was open (tool_timeout)`);
  }
  if (lastOutput === null && lastFileChange === null && lastCpu === null) {
    return past(silenceAfter(), limits.grace, 'no first sign of life (grace)');
  }
  const stalled = past(
    silenceAfter(lastOutput, lastFileChange, lastCpu),
    limits.stallAfter,
    'no sign of life (stall_after)',
  );
  const isBusy = lastCpu !== null && silenceAfter(lastCpu) < silenceAfter(lastOutput, lastFileChange);
  if (stalled || !isBusy) return stalled;
  return past(silenceAfter(lastOutput, lastFileChange), limits.toolTimeout, 'busy in silence (tool_timeout)');
}
