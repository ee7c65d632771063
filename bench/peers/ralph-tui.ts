import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { stringify } from 'smol-toml';
import { BATCH, CHECK, type Contender, Running, STALL_SECONDS } from './contender.ts';
import { installed, modulesOf } from './install.ts';

const [PACKAGE, BUN] = ['ralph-tui@0.11.0', 'bun@1.5.0'];
export const PROGRAM = [
  join(modulesOf(BUN), `@oven/bun-linux-${process.arch === 'arm64' ? 'aarch64' : 'x64'}/bin/bun`),
  join(modulesOf(PACKAGE), 'ralph-tui/dist/cli.js'),
];
export const RUN = ['run', '--prd', 'prd.json', '--headless', '--no-setup', '--no-notify'];
const SIGN_OFF = { type: 'assistant', message: { content: [{ type: 'text', text: '<promise>COMPLETE</promise>' }] } };

export const NO_DELAYS = { iterationDelay: 0, errorHandling: { strategy: 'retry', retryDelayMs: 0 } };

export function settingsWith(delays: object, timeout: number): string {
  const agents = [{ name: 'claude', plugin: 'claude', default: true, timeout }];
  // Without `autoCommit`, its parallel mode stops at a question.
  return stringify({ autoCommit: true, maxIterations: 0, ...delays, agents });
}

const withSettings = (name: string, delays: object): Contender => ({
  name,
  supervisesAgents: true,
  merges: true,
  timeoutMs: 10_000,
  install: () => installed(BUN).then(() => installed(PACKAGE)),

  async open(w, watchful) {
    Object.assign(w.env, { BEFORE_WORK: 'cat >/dev/null', AFTER_WORK: `echo '${JSON.stringify(SIGN_OFF)}'` });
    w.commit({ '.gitignore': '.ralph-tui/\n' });
    w.write({ '.ralph-tui/config.toml': settingsWith(delays, watchful ? STALL_SECONDS * 1000 : 0) });
    let running: Running;
    const start = (...args: string[]) => {
      running = new Running(w, [...PROGRAM, ...args]);
      return running.exited;
    };
    const list = (ids: string[]) => {
      const story = { acceptanceCriteria: [`\`${CHECK}\` passes`], priority: 1, passes: false, dependsOn: [] };
      const userStories = ids.map((id) => ({ id, title: id, description: id, ...story }));
      w.commit({ 'prd.json': JSON.stringify({ name: `bench ${Date.now()}`, userStories }) });
    };
    return {
      async task(id) {
        list([id]);
        return async () => void start(...RUN, '--force');
      },
      async batch() {
        list(Array.from({ length: BATCH.tasks }, (_, n) => `task-${Date.now()}-${n}`));
        return () => start(...RUN, '--force', '--parallel', String(BATCH.atOnce), '--direct-merge');
      },
      callsDone: async () => /"passes": ?true/.test(readFileSync(join(w.repo, 'prd.json'), 'utf8')),
      settle: () => running.exited,
      // Its exit status tells the state of the session.
      status: () => new Running(w, [...PROGRAM, 'status', '--json']).exited,
      pid: async () => running.pid,
      restart: async () => void start('resume', '--headless', '--force'),
    };
  },
});

export const ralphTui = withSettings('ralph-tui 0.11.0', NO_DELAYS);
export const ralphTuiByDefault = withSettings('ralph-tui on its defaults', {});
