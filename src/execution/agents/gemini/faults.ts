import type { Cause, Death } from '../../../core/death.ts';
import type { Observation } from '../../../core/watchdog/observation.ts';
import type { Signal } from '../../../core/watchdog/signal.ts';
import { causeOfStatus, classify } from '../faults/classify.ts';

const EXIT = { notSignedIn: 41, badInput: 42 };
/** After a failed request Gemini CLI exits with the HTTP status modulo 256, which can look like a signal. */
const STATUSES = [400, 401, 402, 403, 404, 408, 429, 500, 502, 503, 504];
const RETRY = /^Attempt \d+ failed.*/gm;
/** Gemini CLI appends this to every 429. It mentions quotas and /auth whatever the cause, so it is removed. */
const STOCK_ADVICE = /\n(Please wait and try again later|Possible quota limitations).*/s;

export function faultOf(message: string): Death {
  const evidence = message.replace(STOCK_ADVICE, '');
  return { cause: classify(evidence) ?? 'error_crash', evidence };
}

/** Retries appear only on standard error. Gemini CLI retries only temporary faults, whatever the message says. */
export function retriesIn(log: string): Signal[] {
  return [...log.matchAll(RETRY)].map(([evidence]) => {
    const isBusy = /^Attempt \d+ failed(:| with (status|429|5xx))/.test(evidence) && classify(evidence) !== 'network';
    return { type: 'retrying', trouble: { cause: isBusy ? 'rate_limit' : 'network', evidence } };
  });
}

/** The result has only the server's message. The status is in the exit code, and the quota on standard error. */
export function diagnose(exit: number, { result, stdout, stderr }: Observation, endedAt: number): Death | null {
  const lastLines = stderr.trim().split('\n').slice(-3).join('\n');
  if (exit === EXIT.notSignedIn) return { cause: 'auth', evidence: result?.failure?.evidence ?? lastLines };
  // With a display it offers to open a browser, and takes the prompt for a refusal.
  if (!result && stdout.includes('Opening authentication page'))
    return { cause: 'auth', evidence: 'it is not signed in, and asked to open a browser' };
  const lost = exit === EXIT.badInput && /Error resuming session.*/.exec(stderr);
  if (lost) return { cause: 'error_crash', evidence: lost[0], conversationLost: true };

  const status = STATUSES.find((code) => code % 256 === exit);
  if (!status || (result && !result.failure)) return null;
  const { cause, evidence } = result?.failure ?? faultOf(lastLines);
  const named = cause === 'error_crash' || cause === 'network' ? null : cause;
  const byStatus: Cause | null = status === 404 ? 'auth' : causeOfStatus(status);
  if (status !== 429 || named === 'billing' || !stderr.includes('TerminalQuotaError'))
    return { cause: named ?? byStatus ?? cause, evidence };
  const delay = /retryDelayMs: (\d+)/.exec(stderr)?.[1];
  return { cause: 'usage_limit', evidence, ...(delay && { resetAt: endedAt + Number(delay) }) };
}
