import { constants } from 'node:os';
import { type Death, isOutage } from '../../../core/death.ts';
import { oneLine, tail } from '../../../core/text/format.ts';
import { hasFinalResult } from '../../../core/watchdog/observation.ts';
import type { Environment } from '../../../platform/system/home.ts';
import type { RunOutcome } from '../../runs/supervise.ts';
import type { Adapter } from '../adapter.ts';
import { faultDespiteSuccess, faultInOutput } from './last-words.ts';

/** A longer wait after a rate limit or network fault is probably misparsed, so the usual backoff is used. */
const LONGEST_PASSING_WAIT_MS = 6 * 3_600_000;

export const STOPPED: Death = { cause: 'process_gone', evidence: 'heeler stopped it', blameless: true };

/** Why the agent died, or null if it claims to have finished. */
export async function postMortem(
  adapter: Adapter,
  outcome: RunOutcome,
  env: Environment,
  taskId: string,
): Promise<Death | null> {
  const death = deathOf(adapter, outcome, taskId);
  if (!death) return null;
  const silentMs = death.silentMs ?? outcome.ranMs - outcome.lastOutputMs;
  const found = { ...death, evidence: oneLine(death.evidence, 400), silentMs };
  if (!isOutage(death.cause) || death.cause === 'auth' || death.resetAt !== undefined) return found;
  const { readResetTime } = await import('./reset-time.ts');
  const resetAt = readResetTime(death.evidence, outcome.endedAt, env.TZ);
  const isTemporary = death.cause === 'rate_limit' || death.cause === 'network';
  if (resetAt === null || (isTemporary && resetAt - outcome.endedAt > LONGEST_PASSING_WAIT_MS)) return found;
  // Starting too soon would meet the same limit again, with a second notice.
  return { ...found, resetAt: resetAt + (isTemporary ? 0 : (adapter.resetsRoundedTo ?? 0)) };
}

function deathOf(adapter: Adapter, { seen, exit, stopped, endedAt }: RunOutcome, taskId: string): Death | null {
  const { result } = seen;
  if (stopped?.kind === 'dead' || stopped?.kind === 'silent') return stopped.death;
  // A plain program may exit 0 when it is stopped, which does not mean that it finished.
  if (stopped?.kind === 'lingering' || (stopped && hasFinalResult(seen))) return result?.failure ?? null;
  if (stopped) return STOPPED;
  const known = (exit === null ? null : adapter.diagnose?.(exit, seen, endedAt)) ?? result?.failure;
  if (known) return known;

  const signal =
    exit === null ? undefined : Object.entries(constants.signals).find(([, number]) => number === exit - 128)?.[0];
  // A final result counts even if the process was killed afterwards.
  if (hasFinalResult(seen) && (exit === null || signal)) return null;
  if (exit === null) return { cause: 'process_gone', evidence: 'it vanished with its keeper' };
  const named = faultInOutput(seen, taskId);
  if (signal && named?.cause !== 'error_crash') return { cause: 'process_gone', evidence: `killed by ${signal}` };
  if (exit === 0) {
    if (!adapter.structured) return faultDespiteSuccess(seen, taskId);
    if (result) return null;
    return seen.trouble ?? named ?? { cause: 'unknown', evidence: 'it exited 0 without a result' };
  }
  const lastOutput = tail(seen.stderr.trim() || seen.stdout.trim(), 300);
  return named ?? seen.trouble ?? { cause: 'error_crash', evidence: `exit ${exit}${lastOutput && `: ${lastOutput}`}` };
}
