import type { Death } from '../../../core/death.ts';
import type { Observation } from '../../../core/watchdog/observation.ts';
import type { Signal } from '../../../core/watchdog/signal.ts';
import { classify } from '../faults/classify.ts';

/** Faults that affect every task on the agent, and that only a person can fix. */
const UNUSABLE = /^Missing environment variable|\bmodel\b.{0,80}(does not exist|is not supported|not found)/i;

export function faultOf(evidence: string): Death {
  return { cause: UNUSABLE.test(evidence) ? 'auth' : (classify(evidence) ?? 'error_crash'), evidence };
}

/** An `error` event does not end the run: it is a retry, or comes just before `turn.failed`. */
export function readError(message: string): Signal {
  return message.startsWith('Reconnecting')
    ? { type: 'retrying', trouble: { cause: classify(message) ?? 'network', evidence: message } }
    : { type: 'troubled', trouble: faultOf(message) };
}

/** Codex exits 1 for every failure, even a signal, so the cause must come from standard error. */
export function diagnose(exit: number, { result, conversation, trouble, stderr }: Observation): Death | null {
  if (exit !== 1 || result || trouble) return null;
  const lost = /no rollout found for thread.*/.exec(stderr);
  if (lost) return { cause: 'error_crash', evidence: lost[0], conversationLost: true };
  const wasSignalled = conversation !== null && !/^Error|panicked/m.test(stderr);
  return wasSignalled
    ? { cause: 'process_gone', evidence: 'it left in mid-turn with no error, as it does on SIGTERM' }
    : null;
}
