import type { Cause, Death } from '../../../core/death.ts';
import { causeOfStatus, classify } from '../faults/classify.ts';
import type { ClaudeEvent, FaultFields } from './stream.ts';

/** Error codes that determine the cause, whatever the message says. */
const DECISIVE: Record<string, Cause> = {
  usage_limit_reached: 'usage_limit',
  connection_failed: 'network',
  request_timeout: 'network',
  no_credential: 'auth',
  prompt_too_long: 'context_limit',
  budget_exhausted: 'budget',
  aborted_streaming: 'process_gone',
  aborted_tools: 'process_gone',
  authentication_failed: 'auth',
  oauth_org_not_allowed: 'auth',
  account_on_hold: 'auth',
  cloud_credential_error: 'auth',
  billing_error: 'billing',
  // Treated as `auth`: it affects every task on the agent, and only a person can fix it.
  model_not_found: 'auth',
};

/** Detects a usage limit from the structured fields only. A warning, or a 429 with no reset time, is not one. */
export function limitOf(event: FaultFields, evidence = "the plan's usage limit is reached"): Death | null {
  const info = event.rate_limit_info ?? event.api_error_params?.rate_limit_info;
  const isRejected = info?.status === 'rejected' && !info.isUsingOverage;
  const resetsAt = event.usage_limit?.resets_at ?? (isRejected ? info.resetsAt : undefined);
  return resetsAt ? { cause: 'usage_limit', evidence, resetAt: resetsAt * 1000 } : null;
}

/** Prefers the structured fields, but needs the text to tell whether a 429 is load, a usage limit or billing. */
export function faultOf(event: FaultFields, evidence: string): Death | null {
  const limit = limitOf(event, evidence);
  if (limit) return limit;
  const status = event.api_error_status ?? event.error_status ?? 0;
  const decisive = [event.api_error, event.terminal_reason, event.error]
    .map((code) => DECISIVE[code ?? ''])
    .find(Boolean);
  const byStatus = event.error === 'rate_limit' ? 'rate_limit' : causeOfStatus(status);
  const byText = classify(evidence);
  const cause = decisive ?? (byText === 'network' ? (byStatus ?? byText) : (byText ?? byStatus));
  return cause ? { cause, evidence } : null;
}

/** `subtype` and the exit status are not enough: API failures have the subtype "success", and some exit 0. */
export function failureOf(event: ClaudeEvent): Death | null {
  const evidence =
    event.errors?.join('; ') || event.result || event.terminal_reason || event.subtype || 'an error result';
  if (
    event.startup_failure_reason === 'resume_target_not_found' ||
    (event.is_error && /^No conversation found/.test(evidence))
  ) {
    return { cause: 'error_crash', evidence, conversationLost: true };
  }
  if (event.is_error || event.subtype?.startsWith('error'))
    return faultOf(event, evidence) ?? { cause: 'error_crash', evidence };
  if (event.terminal_reason === 'hook_stopped') return { cause: 'error_crash', evidence: 'a hook stopped the run' };
  const neverAsked = event.num_turns === 0 && /blocked by hook/.test(evidence);
  return neverAsked ? { cause: 'error_crash', evidence: 'a hook blocked the prompt' } : null;
}
