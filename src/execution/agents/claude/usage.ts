import type { Usage } from '../../../core/watchdog/signal.ts';
import { estimateUsd } from '../cost/prices.ts';
import type { TokenUsage } from './stream.ts';

/** The price gives an estimate until the result reports the exact cost. A killed run has no result. */
export function usageOf(reply = '', model = '', tokens: TokenUsage): Usage {
  const { cache_read_input_tokens: cacheRead = 0, cache_creation_input_tokens: cacheWrite = 0 } = tokens;
  const cacheWriteForHour = tokens.cache_creation?.ephemeral_1h_input_tokens;
  const input = (tokens.input_tokens ?? 0) + cacheRead + cacheWrite;
  const price = {
    inputUsd: estimateUsd(model, { input, output: 0, cacheRead, cacheWrite, cacheWriteForHour }, input),
    usdPerOutputToken: estimateUsd(model, { input: 0, output: 1 }, input),
  };
  return { reply, output: tokens.output_tokens ?? 0, input, price };
}
