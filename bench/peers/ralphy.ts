import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { BATCH, CHECK, type Contender, Running } from './contender.ts';
import { installed, modulesOf } from './install.ts';

const PACKAGE = 'ralphy-cli@4.7.2';
/** Its own binary, which saves the start of the Node script that npm puts on PATH. */
const PROGRAM = join(modulesOf(PACKAGE), `ralphy-cli/dist/ralphy-linux-${process.arch}`);
export const COMMAND = [PROGRAM, '--claude', '--yaml', 'tasks.yaml', '--no-browser', '--retry-delay', '0'];

export const ralphy: Contender = {
  name: 'ralphy 4.7.2',
  supervisesAgents: true,
  merges: true,
  timeoutMs: 10_000,
  install: () => installed(PACKAGE),

  async open(w, watchful) {
    // It copies the list into each worktree. Were that committed, its merges would clash with its own ticking off.
    w.commit({ '.gitignore': 'tasks.yaml\n' });
    if (watchful) w.commit({ '.ralphy/config.yaml': `commands:\n  test: ${CHECK}\n` });
    let running: Running;
    const start = (...flags: string[]) => {
      running = new Running(w, [...COMMAND, ...(watchful ? [] : ['--fast']), ...flags]);
      return running.exited;
    };
    const list = (titles: string[]) =>
      w.write({
        'tasks.yaml': `tasks:\n${titles.map((title) => `  - { title: ${title}, completed: false, parallel_group: 1 }\n`).join('')}`,
      });
    return {
      async task(id) {
        list([id]);
        return async () => void start();
      },
      async batch() {
        list(Array.from({ length: BATCH.tasks }, (_, n) => `task ${n}`));
        return () => start('--parallel', '--max-parallel', String(BATCH.atOnce));
      },
      callsDone: async () => readFileSync(join(w.repo, 'tasks.yaml'), 'utf8').includes('completed: true'),
      settle: () => running.exited,
      pid: async () => running.pid,
      restart: async () => void start(),
    };
  },
};
