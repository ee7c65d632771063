import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { type Signal, WHOLE_CONVERSATION } from '../../../core/watchdog/signal.ts';
import type { Environment } from '../../../platform/system/home.ts';
import type { Meter } from '../cost/meter.ts';
import { estimateUsd, type Tokens } from '../cost/prices.ts';
import { SessionFile } from '../cost/session-file.ts';
import { codexHome } from './account.ts';

interface TokenUsage {
  input_tokens: number;
  cached_input_tokens?: number;
  cache_write_input_tokens?: number;
  output_tokens: number;
}

interface Window {
  used_percent: number;
  resets_at?: number;
}

interface RateLimits {
  primary?: Window | null;
  secondary?: Window | null;
  credits?: { has_credits?: boolean } | null;
}

interface RolloutEntry {
  timestamp?: string;
  payload?: {
    model?: string;
    info?: { total_token_usage: TokenUsage; last_token_usage: TokenUsage } | null;
    rate_limits?: RateLimits | null;
  };
}

/** Codex names its model, and the tokens of each request, only in its rollout file. */
export function meterOf(env: Environment, since: number): Meter {
  const find = (thread: string): string | undefined => findRollout(join(codexHome(env), 'sessions'), thread);
  const rollout = new SessionFile<RolloutEntry>(find, since, /"type":"(turn_context|token_count)"/);
  let model: string | undefined;
  const counted = { input: 0, usd: 0 };
  return (thread) =>
    rollout.newEntries(thread).flatMap(({ payload }): Signal[] => {
      model = payload?.model ?? model;
      if (!payload?.info) return [];
      const { input, output } = tokensOf(payload.info.total_token_usage);
      // A count is repeated whenever the rate limits change.
      if (input === counted.input) return [];
      const request = tokensOf(payload.info.last_token_usage);
      counted.input = input;
      counted.usd += estimateUsd(model, request, request.input);
      const usage = { reply: WHOLE_CONVERSATION, model, input, output, usd: counted.usd };
      return [{ type: 'used', usage }, ...billingIn(payload.rate_limits ?? {})];
    });
}

/** A request that is answered beyond a plan's limit is paid for with credits. */
function billingIn({ primary, secondary, credits }: RateLimits): Signal[] {
  const usedUp = [secondary, primary].find((window) => window && window.used_percent >= 100);
  if (!usedUp || !credits?.has_credits) return [];
  return [{ type: 'billed', payer: 'extra_usage', until: usedUp.resets_at && usedUp.resets_at * 1000 }];
}

/** The folders are named by date, so the newest are searched first. */
function findRollout(dir: string, thread: string): string | undefined {
  for (const name of readdirSync(dir).sort().reverse()) {
    if (name.endsWith(`${thread}.jsonl`)) return join(dir, name);
    const found = /^\d+$/.test(name) && findRollout(join(dir, name), thread);
    if (found) return found;
  }
  return undefined;
}

function tokensOf(usage: TokenUsage): Tokens {
  return {
    input: usage.input_tokens,
    output: usage.output_tokens,
    cacheRead: usage.cached_input_tokens,
    cacheWrite: usage.cache_write_input_tokens,
  };
}
