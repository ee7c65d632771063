import { symlinkSync } from 'node:fs';
import { createRequire } from 'node:module';
import { dirname, join } from 'node:path';
import { onTestFinished } from 'vitest';
import { type Step, startMockModel } from './mock-model.ts';
import type { World } from './world.ts';

const OPENCODE = join(
  dirname(createRequire(import.meta.url).resolve(`opencode-${process.platform}-${process.arch}/package.json`)),
  'bin/opencode',
);

export interface AcpStep {
  shell?: string;
  says?: string;
  usageUpdate?: object;
  /** The answer to the prompt, which ends the turn. */
  answer?: object;
}

/** The settings of an agent that takes these steps. `answers` replace its answers to those methods. */
export function scriptedAcp(w: World, name: string, steps: AcpStep[], answers = {}) {
  w.write({ [name]: JSON.stringify({ steps, answers }) }, w.out);
  return { kind: 'acp', command: ['node', join(import.meta.dirname, 'acp-agent.mjs'), join(w.out, name)] };
}

export const opencodeBash = (command: string): Step => ({ tool: 'bash', input: { command, description: 'a command' } });

/** Installs the project's own opencode in the world, and points it at a mock model that answers with these steps. */
export async function withOpencode(w: World, steps: Step[]) {
  const model = await startMockModel(steps);
  onTestFinished(() => model.close());
  symlinkSync(OPENCODE, join(w.root, 'bin/opencode'));
  const sonnet = { cost: { input: 3, output: 15 }, limit: { context: 200_000, output: 8_000 } };
  const mock = { npm: '@ai-sdk/anthropic', options: { baseURL: `${model.url}/v1`, apiKey: 'dummy-key-for-the-mock' } };
  Object.assign(w.env, {
    // Nothing may leave loopback.
    OPENCODE_DISABLE_MODELS_FETCH: '1',
    OPENCODE_DISABLE_DEFAULT_PLUGINS: '1',
    OPENCODE_DISABLE_LSP_DOWNLOAD: '1',
    npm_config_registry: 'http://127.0.0.1:1',
    OPENCODE_CONFIG_CONTENT: JSON.stringify({
      model: 'mock/sonnet',
      enabled_providers: ['mock'],
      provider: { mock: { ...mock, models: { sonnet, other: sonnet } } },
    }),
  });
  return model;
}
