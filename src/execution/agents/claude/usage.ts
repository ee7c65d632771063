import type { Usage } from '../../../core/watchdog/signal.ts';
import type { TokenUsage } from './stream.ts';

/**
 * Dollars per million input tokens, as in Claude Code 2.1. They give an estimate until the result reports the exact
 * cost. A killed run has no result.
 */
const INPUT_PRICES: Record<string, number> = { fable: 8, opus: 4, sonnet: 2, haiku: 0.1 };
const UNKNOWN_MODEL_PRICE = 4;
const TIMES_INPUT = { output: 5, cacheRead: 0.05, cacheWrite: 1.25 };

export function usageOf(reply = '', model = '', tokens: TokenUsage): Usage {
  const listed = Object.entries(INPUT_PRICES).find(([family]) => model.includes(family));
  const price = (listed?.[1] ?? UNKNOWN_MODEL_PRICE) / 1e6;
  const {
    input_tokens: fresh = 0,
    cache_read_input_tokens: read = 0,
    cache_creation_input_tokens: written = 0,
  } = tokens;
  const inputUsd = (fresh + read * TIMES_INPUT.cacheRead + written * TIMES_INPUT.cacheWrite) * price;
  return {
    reply,
    output: tokens.output_tokens ?? 0,
    input: fresh + read + written,
    price: { inputUsd, usdPerOutputToken: price * TIMES_INPUT.output },
  };
}
