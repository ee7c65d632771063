import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import type { Usage } from '../../../core/watchdog/signal.ts';
import { readJson } from '../../../platform/system/files.ts';
import type { Environment } from '../../../platform/system/home.ts';
import type { Meter } from '../cost/meter.ts';
import { estimateUsd } from '../cost/prices.ts';
import { SessionFile } from '../cost/session-file.ts';
import { userDir } from './settings.ts';

interface Counts {
  input_tokens?: number;
  output_tokens?: number;
  total_tokens?: number;
  cached?: number;
}

export interface Stats extends Counts {
  models?: Record<string, Counts>;
}

interface Reply {
  id: string;
  timestamp?: string;
  model?: string;
  tokens?: { input: number; total: number; cached?: number } | null;
}

/** The meter and the result both report the whole run under this name, so that it is counted once. */
const RUN = 'run';

export function usageOf(stats: Stats): Usage {
  return totalOf(Object.entries(stats.models ?? { '': stats }));
}

/** Gemini CLI records the tokens of each reply in its session file, and writes a reply again whenever it changes. */
export function meterOf(env: Environment, since: number, workspace: string): Meter {
  const session = new SessionFile<Reply>((id) => findSession(userDir(env), workspace, id), since, /"tokens":\{/);
  const replies = new Map<string, [model: string, counts: Counts]>();
  return (conversation) => {
    const entries = session.newEntries(conversation);
    for (const { id, model = '', tokens } of entries)
      replies.set(id, [model, { input_tokens: tokens?.input, total_tokens: tokens?.total, cached: tokens?.cached }]);
    return entries.length > 0 ? [{ type: 'used', usage: totalOf([...replies.values()]) }] : [];
  };
}

function totalOf(parts: [model: string, counts: Counts][]): Usage {
  const total = { reply: RUN, input: 0, output: 0, usd: 0 };
  for (const [model, { input_tokens: input = 0, output_tokens = 0, total_tokens = 0, cached }] of parts) {
    // Thoughts are paid for as output, and only the total includes them.
    const output = Math.max(output_tokens, total_tokens - input);
    total.input += input;
    total.output += output;
    total.usd += estimateUsd(model, { input, output, cacheRead: cached });
  }
  return total;
}

function findSession(dir: string, workspace: string, id: string): string | undefined {
  const project = readJson<{ projects: Record<string, string> }>(join(dir, 'projects.json'))?.projects[workspace];
  if (!project) return undefined;
  const chats = join(dir, 'tmp', project, 'chats');
  const name = readdirSync(chats).find((file) => file.endsWith(`-${id.slice(0, 8)}.jsonl`));
  return name && join(chats, name);
}
