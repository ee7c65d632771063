import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { execute } from '../../src/platform/system/execute.ts';
import { eventually } from '../measure.ts';
import { BATCH, type Contender, succeed } from './contender.ts';
import { installed, modulesOf } from './install.ts';

const PACKAGE = 'pm2@7.0.4';
const ROOT = join(modulesOf(PACKAGE), 'pm2');

/** pm2 has no queue, so this starts the next process through its library whenever one exits. */
const DRIVER = `const [root, script, cwd] = process.argv.slice(1), pm2 = require(root);
let [started, ended] = [0, 0];
const next = () => started < ${BATCH.tasks} &&
  pm2.start({ script, cwd, interpreter: 'none', name: process.pid + '-' + started++, autorestart: false }, () => {});
pm2.connect(() => pm2.launchBus((_, bus) => {
  bus.on('process:event', ({ event }) => event === 'exit' && (++ended === ${BATCH.tasks} ? process.exit() : next()));
  for (let n = 0; n < ${BATCH.atOnce}; n++) next();
}));`;

export const pm2: Contender = {
  name: 'pm2 7.0.4',
  supervisesAgents: false,
  merges: false,
  timeoutMs: 10_000,
  install: () => installed(PACKAGE),

  async open(w) {
    Object.assign(w.env, { PM2_DISABLE_VERSION_CHECK: '1', PM2_DISCRETE_MODE: '1', PM2_NO_INTERACTION: 'true' });
    const [program, agent] = [join(ROOT, 'bin/pm2'), join(w.root, 'bin/claude')];
    const cli = (...args: string[]) => succeed(w, [process.execPath, program, ...args]);
    const callsDone = async (id: string) => {
      const { stdout } = await execute(process.execPath, [program, 'jlist'], { cwd: w.repo, env: w.env });
      const state = JSON.parse(stdout.toString()).find(({ name }) => name === id)?.pm2_env;
      return state !== undefined && state.status !== 'online' && state.exit_code === 0;
    };
    // pm2 takes a death by a signal for exit status 0, so a shell turns it into 137.
    w.write({ wrapper: '#!/bin/sh\nclaude\nexit $?\n' }, w.out);
    await cli('ping');
    return {
      task: async (id) => async () => {
        await cli('start', join(w.out, 'wrapper'), '--interpreter', 'none', '--name', id, '--stop-exit-codes', '0');
        await cli('save');
      },
      // Outside git, since four agents cannot commit in one checkout.
      batch: async () => () => succeed(w, [process.execPath, '-e', DRIVER, ROOT, agent, w.env.TMPDIR]),
      callsDone,
      settle: (id) => eventually(() => callsDone(id)),
      status: () => cli('jlist'),
      pid: async () => Number(readFileSync(join(w.env.HOME, '.pm2/pm2.pid'), 'utf8')),
      restart: () => cli('resurrect'),
      close: () => cli('kill'),
    };
  },
};
