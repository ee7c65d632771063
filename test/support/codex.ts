import { symlinkSync } from 'node:fs';
import { createRequire } from 'node:module';
import { join } from 'node:path';
import { stringify } from 'smol-toml';
import { onTestFinished } from 'vitest';
import { type Dialect, type Move, send, startMockService } from './mock-server.ts';
import type { World } from './world.ts';

const CODEX = createRequire(import.meta.url).resolve('@openai/codex/bin/codex.js');

/** The OpenAI Responses API. Each reply takes 100 tokens in and gives 20 out. */
const responses: Dialect = {
  aside: (url, response) => !url.endsWith('/responses') && send(response, 404, {}),
  events(move, serial) {
    const id = `resp_${serial}`;
    const usage = { input_tokens: 100, output_tokens: 20, total_tokens: 120 };
    const end = move.error
      ? [{ type: 'response.failed', response: { id, status: 'failed', error: move.error } }]
      : [
          { type: 'response.output_item.done', item: itemOf(move, `call_${serial}`) },
          { type: 'response.completed', response: { id, usage } },
        ];
    return [{ type: 'response.created', response: { id } }, ...end];
  },
};

function itemOf({ shell, writes, says = '' }: Move, call_id: string): object {
  if (shell) {
    const input = { cmd: shell, yield_time_ms: 30_000 };
    return { type: 'function_call', call_id, name: 'exec_command', arguments: JSON.stringify(input) };
  }
  if (writes) {
    const files = Object.entries(writes).map(([path, text]) => `*** Add File: ${path}\n+${text}\n`);
    const input = `*** Begin Patch\n${files.join('')}*** End Patch\n`;
    return { type: 'custom_tool_call', call_id, name: 'apply_patch', input };
  }
  return { type: 'message', role: 'assistant', content: [{ type: 'output_text', text: [says].flat().join('') }] };
}

/** Installs the project's own Codex in the world, and points it at a mock model that makes these moves. */
export async function withCodex(w: World, moves: Move[], provider = {}) {
  const model = await startMockService(responses, moves);
  onTestFinished(() => model.close());
  symlinkSync(CODEX, join(w.root, 'bin/codex'));
  w.env.CODEX_API_KEY = 'dummy-key-for-the-mock';
  const retries = { request_max_retries: 0, stream_max_retries: 0 };
  const config = {
    model: 'gpt-5.5',
    model_provider: 'mock',
    model_providers: { mock: { name: 'mock', base_url: model.url, env_key: 'CODEX_API_KEY', ...retries, ...provider } },
    // Nothing may leave loopback.
    check_for_update_on_startup: false,
    analytics: { enabled: false },
    features: { plugins: false, remote_plugin: false, apps: false, daemon_updates: false },
    // The world lies in /tmp, and must be as closed to the sandbox as a home directory is.
    sandbox_workspace_write: { exclude_slash_tmp: true },
  };
  w.write({ '.codex/config.toml': stringify(config) }, w.env.HOME);
  return model;
}
