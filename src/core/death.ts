/** Causes that belong to the agent's account: every task on it would meet them. */
const OUTAGE_CAUSES = ['usage_limit', 'rate_limit', 'network', 'auth', 'billing'] as const;
export type OutageCause = (typeof OUTAGE_CAUSES)[number];

export const CAUSES = [
  ...OUTAGE_CAUSES,
  'process_gone',
  'error_crash',
  'heartbeat_stale',
  'tool_loop',
  'context_limit',
  'no_schedule_id',
  'stopped',
  'timeout',
  'budget',
  'unknown',
] as const;
export type Cause = (typeof CAUSES)[number];

export interface Death {
  cause: Cause;
  evidence: string;
  /** How long it had shown no life. */
  silentMs?: number;
  /** When a limit lifts, if the agent said. */
  resetAt?: number;
  /** The agent could not find the conversation that it was asked to resume. */
  conversationLost?: boolean;
  /** The words that gave its cause could as well be about the task's own server or database. */
  isDoubtful?: boolean;
  /** heeler ended it for the fleet's sake, so it counts against nothing. */
  blameless?: boolean;
  /** Another attempt would not help, or would not be safe. */
  needsPerson?: boolean;
}

export function isOutage(cause: string): cause is OutageCause {
  return OUTAGE_CAUSES.some((outage) => outage === cause);
}

export function spoilsConversation(death: Death): boolean {
  return death.cause === 'tool_loop' || death.cause === 'context_limit' || death.conversationLost === true;
}
