import { execFileSync } from 'node:child_process';
import { readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import type { World } from '../test/support/world.ts';
import { benchWorld, timeStart } from './agent.ts';
import { type Figure, interleaved, share, timed } from './measure.ts';

const ROUNDS = 5;
/** With all that they need, these are some hundreds of packages. */
const PACKAGES = ['eslint@9.39.1', 'jest@29.7.0', 'express@4.21.2'];
const CHECK = 'npx eslint . && npx jest';

function sh(w: World, script: string, cwd = w.repo): void {
  execFileSync('/bin/sh', ['-ec', script], { cwd, env: w.env, stdio: 'pipe' });
}

/** The packages come from the registry once, and then from the world's own cache. */
function npmProject(w: World): void {
  w.commit({
    '.gitignore': 'node_modules\n',
    'package.json': '{"private": true}\n',
    'eslint.config.js': 'module.exports = [];\n',
    'app.test.js': "test('app', () => expect(require('express')().listen).toBeDefined());\n",
  });
  // Without their addresses in the lock file, npm would ask the registry for them.
  const options = ['--save-exact', '--omit-lockfile-registry-resolved=false', `--cache=${join(w.env.HOME, '.npm')}`];
  const install = ['install', ...options, ...PACKAGES];
  execFileSync('npm', install, { cwd: w.repo, stdio: 'pipe' });
  w.env.npm_config_registry = execFileSync('npm', ['config', 'get', 'registry'], { encoding: 'utf8' }).trim();
  w.git('add', '--all');
  w.git('commit', '--quiet', '--message=Install');
}

/** What one does by hand for each task. */
async function timeWorktree(w: World, setup: string): Promise<number> {
  const dir = join(w.root, 'by-hand');
  const ms = await timed(async () => sh(w, `git worktree add --quiet --detach '${dir}'; cd '${dir}'; ${setup}`));
  rmSync(dir, { recursive: true });
  w.git('worktree', 'prune');
  return ms;
}

/** A task's start and its gate in a workspace from the pool. It needs the npm registry. */
export async function warm(): Promise<Figure[]> {
  const w = benchWorld({ setup: 'npm ci', gate: { checks: [{ run: CHECK }] } });
  try {
    npmProject(w);
    const count = Object.keys(JSON.parse(readFileSync(join(w.repo, 'package-lock.json'), 'utf8')).packages).length - 1;
    await timeStart(w, 'first');
    const starts = await interleaved(
      ROUNDS,
      (round) => timeStart(w, `t${round}`),
      () => timeWorktree(w, 'npm ci'),
    );
    const gates = await interleaved(
      ROUNDS,
      async (round) => {
        const { attempts, ended_at } = await w.run(`g${round}`);
        return Date.parse(ended_at) - Date.parse(attempts[0].ended_at);
      },
      () => timeCheck(w),
    );
    return [
      share(
        `\`add\` to agent start after a first task, with ${count} npm packages`,
        starts,
        '`git worktree add` and `npm ci`',
        0.1,
      ),
      share("From the agent's exit to the task's end, likewise", gates, 'the check alone', 1.1),
    ];
  } finally {
    await w.destroy();
  }
}

function timeCheck(w: World): Promise<number> {
  return timed(async () => sh(w, `export CI=true; ${CHECK}`));
}
