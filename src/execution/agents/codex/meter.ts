import { join } from 'node:path';
import { type Signal, WHOLE_CONVERSATION } from '../../../core/watchdog/signal.ts';
import type { Environment } from '../../../platform/system/home.ts';
import type { Meter } from '../cost/meter.ts';
import { estimateUsd, type Tokens } from '../cost/prices.ts';
import { SessionFile } from '../cost/session-file.ts';
import { codexHome } from './account.ts';
import { RolloutFinder } from './rollouts.ts';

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

interface Request {
  model?: string;
  /** The run's cost up to and including this request. */
  usd: number;
  limits: RateLimits;
}

interface Thread {
  file: SessionFile<RolloutEntry>;
  parent?: Thread;
  model?: string;
  /** Each total that its file has shown. */
  totals: Set<string>;
}

/** Codex names its model, the tokens of each request, and all that its subagents use, only in its rollout files. */
export function meterOf(env: Environment, since: number): Meter {
  const finder = new RolloutFinder(join(codexHome(env), 'sessions'));
  const threads = new Map<string, Thread>();
  // The tokens are those of the whole conversation, and the cost is that of this run.
  let own = { input: 0, output: 0 };
  const subagents = { input: 0, output: 0 };
  let usd = 0;

  const count = (thread: Thread, { timestamp = '', payload }: RolloutEntry): Request[] => {
    thread.model = payload?.model ?? thread.model;
    if (!payload?.info) return [];
    const total = tokensOf(payload.info.total_token_usage);
    const key = `${total.input} ${total.output}`;
    // A count is repeated whenever the rate limits change, and a subagent may begin with a copy of its parent's.
    const isRepeated = thread.totals.has(key) || thread.parent?.totals.has(key);
    thread.totals.add(key);
    if (isRepeated || total.input === 0) return [];
    const request = tokensOf(payload.info.last_token_usage);
    if (thread.parent) {
      subagents.input += request.input;
      subagents.output += request.output;
    } else own = total;
    if (Date.parse(timestamp) < since) return [];
    usd += estimateUsd(thread.model, request, request.input);
    return [{ model: thread.model, usd, limits: payload.rate_limits ?? {} }];
  };

  return (conversation) => {
    for (const { path, thread, parent = '' } of finder.findNew(conversation)) {
      const file = new SessionFile<RolloutEntry>(() => path, 0, /"type":"(turn_context|token_count)"/);
      threads.set(thread, { file, parent: threads.get(parent), totals: new Set() });
    }
    const requests = [...threads].flatMap(([id, thread]) =>
      thread.file.newEntries(id).flatMap((entry) => count(thread, entry)),
    );
    // Only now, with all the files read, do the totals hold the subagents of earlier runs.
    const tokens = { input: own.input + subagents.input, output: own.output + subagents.output };
    return requests.flatMap(({ limits, ...request }): Signal[] => [
      { type: 'used', usage: { reply: WHOLE_CONVERSATION, ...tokens, ...request } },
      ...billingIn(limits),
    ]);
  };
}

/** A request that is answered beyond a plan's limit is paid for with credits. */
function billingIn({ primary, secondary, credits }: RateLimits): Signal[] {
  const usedUp = [secondary, primary].find((window) => window && window.used_percent >= 100);
  if (!usedUp || !credits?.has_credits) return [];
  return [{ type: 'billed', payer: 'extra_usage', until: usedUp.resets_at && usedUp.resets_at * 1000 }];
}

function tokensOf(usage: TokenUsage): Tokens {
  return {
    input: usage.input_tokens,
    output: usage.output_tokens,
    cacheRead: usage.cached_input_tokens,
    cacheWrite: usage.cache_write_input_tokens,
  };
}
