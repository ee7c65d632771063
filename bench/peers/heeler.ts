import { mkdirSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { CLI } from '../../test/support/world.ts';
import { prompts } from '../agent.ts';
import { BATCH, CHECK, type Contender, STALL_SECONDS, succeed } from './contender.ts';
import { npmInstall, run, SCRATCH } from './install.ts';

export const heeler: Contender = {
  name: 'heeler',
  supervisesAgents: true,
  merges: true,
  timeoutMs: 10_000,

  async install() {
    const dir = join(SCRATCH, 'heeler');
    rmSync(dir, { recursive: true, force: true });
    mkdirSync(dir, { recursive: true });
    const root = join(import.meta.dirname, '../..');
    const packed = await run(root, 'npm', 'pack', '--silent', '--ignore-scripts', '--pack-destination', dir);
    return npmInstall(dir, join(dir, packed));
  },

  async open(w, watchful) {
    const cli = (...args: string[]) => succeed(w, [process.execPath, CLI, ...args]);
    if (watchful)
      w.configure({
        agent: 'claude',
        watchdog: { stall_after: `${STALL_SECONDS}s` },
        gate: { checks: [{ run: CHECK }] },
      });
    await cli('up');
    return {
      task: async (id) => () => cli('add', 'work', '--id', id),
      async batch() {
        // The same file again would add nothing.
        const file = `plan-${Date.now()}.json`;
        w.write({ [file]: JSON.stringify({ tasks: prompts(BATCH.tasks) }) }, w.out);
        return () => cli('run', '--plan', join(w.out, file), '--merge', '--check', 'true');
      },
      callsDone: async (id) => (await w.show(id)).state === 'done',
      settle: (id) => w.ended(id),
      status: () => cli('status'),
      pid: async () => (await w.json('status')).pid,
      restart: () => cli('up'),
    };
  },
};
