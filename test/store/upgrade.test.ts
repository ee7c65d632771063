import { execFileSync, spawnSync } from 'node:child_process';
import { mkdirSync, symlinkSync, utimesSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { byAttempt, WORK } from '../support/fixtures.ts';
import { gitWorld, sh } from '../support/shell.ts';
import { causes, type World } from '../support/world.ts';

const PROJECT = join(import.meta.dirname, '../..');
const RELEASE_OF_FORMAT_2 = 'f556c7d';
const hasHistory = spawnSync('git', ['cat-file', '-e', RELEASE_OF_FORMAT_2], { cwd: PROJECT }).status === 0;

/** Builds that release from the project's history, and returns a function that runs it. */
function oldRelease(w: World): (...args: string[]) => string {
  const dir = join(w.root, 'release');
  mkdirSync(dir);
  execFileSync('sh', ['-c', 'git archive "$1" | tar -x -C "$2"', 'sh', RELEASE_OF_FORMAT_2, dir], { cwd: PROJECT });
  // @hono/zod-openapi, react-markdown and remark-gfm are dev dependencies for this build alone.
  symlinkSync(join(PROJECT, 'node_modules'), join(dir, 'node_modules'));
  execFileSync(process.execPath, ['--preserve-symlinks', 'scripts/bundle.mjs'], { cwd: dir });
  // The copy that was installed last wins.
  utimesSync(join(dir, 'dist/daemon.js'), 1, 1);
  const cli = join(dir, 'dist/heeler.cjs');
  return (...args) => spawnSync(process.execPath, [cli, ...args], { cwd: w.repo, env: w.env, encoding: 'utf8' }).stdout;
}

test.skipIf(!hasHistory)(
  'a home of format 2, with agents and checks at work in its worktrees, opens and finishes',
  async () => {
    const settings = { concurrency: 9, copy: ['.env'], setup: 'echo made >generated', gate: { max_failures: 1 } };
    const w = gitWorld(settings, { files: { 'README.md': 'hello\n', '.gitignore': '*.log\n' } });
    w.write({ '.env': 'A=1\n' });
    sh(w, 'git clone -q . ../lib; git -c protocol.file.allow=always submodule -q add ../lib lib; git commit -qm lib');
    const old = oldRelease(w);
    const add = (id: string, script: string, ...flags: string[]) => {
      w.script(id, script);
      old('add', `do ${id}`, '--id', id, ...flags);
    };
    const hold = 'echo >>"$OUT/held"; until [ -e "$OUT/go" ]; do sleep 0.05; done';
    const commit = (file: string) => `echo x >${file}; git add ${file}; git commit -qm ${file}`;
    const merge = ['--merge', '--check', 'test -f lib/README.md'];
    add('parent', WORK, '--check', 'test -f parent.txt');
    add('escalated', byAttempt(`${WORK}heeler blocked why`, 'true'), ...merge);
    old('wait', 'parent', 'escalated');
    add('committing', `${commit('before')}; touch loose; ${hold}; ${commit('after')}; git -C lib status`, ...merge);
    add('stashing', `echo stashed >README.md; git stash -q; ${hold}; git stash pop -q`, ...merge);
    add('checking', `${WORK}touch notes.log`, '--merge', '--check', `${hold}; test ! -f notes.log`);
    add('child', `${hold}; ${WORK}`, '--after', 'parent', ...merge);
    await expect.poll(() => w.read('held')).toBe('\n'.repeat(4));
    w.write({ 'by-hand': 'x' }, join(w.home, 'worktrees/escalated'));
    expect(w.git('worktree', 'list').split('\n')).toHaveLength(6);

    await w.json('retry', 'escalated');
    w.open('go');
    const tasks = await w.json('wait', 'committing', 'stashing', 'checking', 'child', 'escalated');
    expect(tasks.map((task) => [task.overall, causes(task).filter(Boolean)])).toEqual(Array(5).fill(['PASS', []]));
    expect(tasks.flatMap((task) => task.leftovers)).toEqual([{ what: 'notes.log', kept_at: null }]);
    expect(w.filesIn('main').join(' ')).toBe(
      '.gitignore .gitmodules README.md after before by-hand checking.txt child.txt escalated.txt lib loose parent.txt',
    );
    expect([w.git('show', 'main:README.md'), w.git('worktree', 'list').split('\n').length]).toEqual(['stashed', 1]);
  },
);
