import { statSync } from 'node:fs';
import { join } from 'node:path';
import { CokacdirServer } from '../test/support/cokacdir-server.ts';
import { memoryOf } from '../test/support/memory.ts';
import { bash, startMockModel } from '../test/support/mock-model.ts';
import { World } from '../test/support/world.ts';
import { eventually, type Figure } from './measure.ts';

const ROUNDS = 9;
const KEYS = { COKACDIR_KEY_DEV1: '1111aaaa1111aaaa', COKACDIR_KEY_ANU: '9999ffff9999ffff' };

/** From a team's `.done` to the orchestrator's wake being scheduled, while the team's real Claude Code is still running. */
export async function wake(): Promise<Figure[]> {
  const w = new World();
  w.configure({
    files: { dir: 'memory' },
    agents: { bots: { kind: 'cokacdir', chat_id: 42 } },
    teams: { dev1: { agent: 'bots', dir: w.repo, checks: ['true'] } },
    notify: [{ kind: 'cokacdir', chat_id: 42 }],
  });
  const markerOf = (id?: string): string => join(memoryOf(w).dir, `events/${id}.done`);
  const model = await startMockModel((request) => {
    const id = /Task ID: (t\d+)/.exec(request)?.[1];
    return request.includes('"tool_result"') ? { stall: 'headers' } : bash(`touch ${id}.txt ${markerOf(id)}`);
  });
  Object.assign(w.env, KEYS, { ANTHROPIC_BASE_URL: model.url, ANTHROPIC_API_KEY: 'sk-ant-dummy-key-for-the-mock' });
  // No bot has the orchestrator's key, so its wake stays in the list.
  const server = new CokacdirServer(w, '0.8.13', [KEYS.COKACDIR_KEY_DEV1]);
  server.settleMs = 0;
  const waitingWake = () => server.waiting().find(({ key }) => key === KEYS.COKACDIR_KEY_ANU);
  const samples: number[] = [];
  try {
    await w.heeler('install', 'claude');
    for (let round = 0; round < ROUNDS; round++) {
      const id = `t${round}`;
      await w.add(id, undefined, '--team', 'dev1');
      await eventually(async () => waitingWake() !== undefined);
      const schedule = join(server.root, `schedule/${waitingWake()?.id}.json`);
      samples.push(statSync(schedule).mtimeMs - statSync(markerOf(id)).mtimeMs);
      server.stop(server.runs[round]);
      await w.heeler('ack', id);
      await eventually(async () => waitingWake() === undefined);
    }
  } finally {
    server.close();
    model.close();
    await w.destroy();
  }
  const name = "A cokacdir team's `.done` to the wake, through an instant check, while its run goes on";
  return [{ name, samples, unit: 'ms', target: 'under 1000 ms', isMet: (ms) => ms < 1_000 }];
}
