import type { UsageUpdate } from '@agentclientprotocol/sdk';
import type { Signal } from '../../../core/watchdog/signal.ts';
import { estimateUsd, type Tokens } from '../cost/prices.ts';
import type { TurnUsage } from './protocol.ts';

/** Works out what a run has spent. The protocol makes every report of that optional. */
export class Spending {
  model: string | null = null;
  private turn = 0;
  /** This turn's requests so far, as far as the size of the context tells. */
  private requests = { input: 0, cacheRead: 0 };
  private contextSize = 0;
  private reportsCost = false;

  onUpdate({ used, cost }: UsageUpdate): Signal[] {
    // An agent reports 0 for a model whose price it does not know.
    if (cost?.currency === 'USD' && cost.amount > 0) {
      this.reportsCost = true;
      return [{ type: 'spent', conversationUsd: cost.amount }];
    }
    if (used === this.contextSize) return [];
    // Each request sends the whole context, of which the part that was sent before is usually cached.
    this.requests.input += used;
    this.requests.cacheRead += Math.min(used, this.contextSize);
    this.contextSize = used;
    return [this.used({ ...this.requests, output: 0 })];
  }

  onTurnEnd(usage: TurnUsage): Signal[] {
    const tokens = tokensOf(usage);
    const cacheRead = tokens.cacheRead ?? Math.min(this.requests.cacheRead, tokens.input);
    const signals = tokens.input > 0 ? [this.used({ ...tokens, cacheRead })] : [];
    this.turn += 1;
    this.requests = { input: 0, cacheRead: 0 };
    return signals;
  }

  private used(tokens: Tokens): Signal {
    const estimate = this.reportsCost ? {} : { usd: estimateUsd(this.model, tokens) };
    return {
      type: 'used',
      usage: { reply: `turn ${this.turn}`, input: tokens.input, output: tokens.output, ...estimate },
    };
  }
}

/** Agents differ on whether `inputTokens` includes the cached ones, so the total decides. */
function tokensOf(usage: TurnUsage): Tokens {
  const { inputTokens = 0, outputTokens = 0, totalTokens = 0 } = usage;
  const output = outputTokens + (usage.thoughtTokens ?? 0);
  return {
    input: Math.max(inputTokens, totalTokens - output),
    output,
    cacheRead: usage.cachedReadTokens ?? undefined,
    cacheWrite: usage.cachedWriteTokens ?? undefined,
  };
}
