import type { Death } from '../death.ts';
import type { Denial } from '../task/checks.ts';
import type { Payer } from '../task/task.ts';

export interface ToolCall {
  id: string;
  tool: string;
  /** One line for people: the command, the file or the pattern. */
  summary: string;
  /** Equal for equal calls. */
  fingerprint: string;
  /** The file that it edits, if it does. */
  edits: string | null;
  /** The shell command, if any. `cleanSignal` removes those that are not audited. */
  command: string | null;
  /** For a shell command: the paths that it may write. */
  writes?: string[];
  /** The call waits on purpose, as `sleep` does. */
  waits: boolean;
  /** The subagent that made the call, if one did. */
  by?: string;
}

/** The `reply` of a report that counts all of a conversation's tokens, those of its earlier runs too. */
export const WHOLE_CONVERSATION = 'conversation';

/** The tokens of one model reply. A later report of the same reply replaces the fields that it gives. */
export interface Usage {
  reply: string;
  output: number;
  input?: number;
  model?: string;
  /** An estimate of its cost or, if its length is not known yet, what is needed to make one. */
  usd?: number;
  price?: { inputUsd: number; usdPerOutputToken: number };
}

export interface AgentEnd {
  type: 'result';
  failure: Death | null;
  text: string;
  /** A reviewer's structured answer. */
  structured?: unknown;
  /** The exact cost since the last result, or failing that of the whole conversation. */
  usd?: number;
  conversationUsd?: number;
}

/** An adapter's translation of its agent's output. All code after the adapter is shared by every agent. */
export type Signal =
  | { type: 'started'; conversation: string | null; model: string | null }
  /** The run turns out to be paid for by use. `until` is when its subscription covers the work again. */
  | { type: 'billed'; payer: Payer; until?: number }
  | { type: 'thinking' }
  | { type: 'said'; text: string }
  | { type: 'printed'; text: string }
  /** Standard error. `alive` if, for this agent, that is a sign of life. */
  | { type: 'complained'; text: string; alive: boolean }
  | { type: 'called'; call: ToolCall }
  /** `ok` is null if the agent does not say how the call went. */
  | { type: 'returned'; id: string; ok: boolean | null; text: string; fingerprint: string; at?: number }
  | { type: 'denied'; denial: Denial }
  | { type: 'used'; usage: Usage }
  /** The exact cost of the whole conversation so far. */
  | { type: 'spent'; conversationUsd: number }
  /** `subagents` are among the `pending`. The rest are commands, which may be servers that never end. */
  | { type: 'background'; pending: number; subagents: number }
  /** The agent has met a fault and is trying again. This is no sign of life. */
  | { type: 'retrying'; trouble: Death }
  /** The agent has given up on a fault; a failed result will follow. */
  | { type: 'troubled'; trouble: Death }
  | AgentEnd;

export function isSignOfLife(signal: Signal): boolean {
  if (signal.type === 'complained') return signal.alive;
  return !['retrying', 'troubled', 'used', 'spent', 'billed'].includes(signal.type);
}
