import { onTestFinished } from 'vitest';
import { CokacdirServer } from './cokacdir-server.ts';
import { withModel, world } from './fixtures.ts';
import { memoryOf } from './memory.ts';
import type { Step } from './mock-model.ts';
import type { World } from './world.ts';

export const KEYS = { COKACDIR_KEY_DEV1: '1111aaaa1111aaaa', COKACDIR_KEY_ANU: '9999ffff9999ffff' };
export const TEAM = ['--team', 'dev1-team'];

/** Stands in for cokacdir in the world, until the test ends. */
export function cokacdir(w: World, { version = '0.8.13', keys = Object.values(KEYS) } = {}): CokacdirServer {
  const server = new CokacdirServer(w, version, keys);
  onTestFinished(() => server.close());
  return server;
}

/** Two teams in a private chat, of which the first has a key. */
export function teams(settings = {}, options = {}) {
  const w = world({
    env_file: 'keys.env',
    agents: { bots: { kind: 'cokacdir', chat_id: 42 } },
    teams: { 'dev1-team': { agent: 'bots' }, 'dev2-team': { agent: 'bots' } },
    files: { dir: 'memory' },
    ...settings,
  });
  const lines = Object.entries(KEYS).map(([name, key]) => `${name}=${key}\n`);
  w.write({ 'keys.env': lines.join('') }, w.home);
  return { w, server: cokacdir(w, options), memory: memoryOf(w) };
}

/** The attempt that a request to the model is about, and how many replies it has had. Null if it is no worker's. */
export function workerTurn(request: string) {
  const found = [...request.matchAll(/Task ID: ([\w-]+)\.(\d+)\\nheeler has a task for you\. Read (\S+) and/g)].at(-1);
  if (!found) return null;
  const replies = request.slice(found.index).match(/"role":"assistant"/g)?.length ?? 0;
  const readBrief: Step = { tool: 'Read', input: { file_path: found[3] } };
  return { task: found[1], attempt: Number(found[2]), replies, readBrief };
}

/** A model that reads the file that its prompt names, and then takes the steps of that attempt. */
export async function withWorker(w: World, ...attempts: Step[][]) {
  await w.heeler('install', 'claude');
  return withModel(w, (request) => {
    const turn = workerTurn(request);
    return (turn && [turn.readBrief, ...(attempts[turn.attempt - 1] ?? [])][turn.replies]) ?? { text: 'Finished.' };
  });
}
