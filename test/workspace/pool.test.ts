import { existsSync, mkdirSync, readdirSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { checks, WORK, world } from '../support/fixtures.ts';
import { gitWorld, sh } from '../support/shell.ts';
import { DEFAULT_HOME } from '../support/world.ts';

const INSTALL = 'echo run >>"$OUT/setups"; mkdir -p node_modules; cp package.json node_modules/installed';
const FILES = { files: { 'package.json': '1', 'a.txt': 'a', '.gitignore': 'node_modules\nbuilt\n.env\n' } };
const LOOK = `{ find . -type f ! -path './.git/*' | sort | xargs tail -n +1; git stash list; git config mine.key; } >"$OUT/$HEELER_TASK_ID.saw"; ${WORK}`;
const pooled = (w) => readdirSync(join(w.home, 'pool'));

test('the next task gets the dependencies, and nothing else of the last', async () => {
  const w = gitWorld({ setup: INSTALL, copy: ['.env'], gate: { checks: checks('true') } }, FILES);
  w.write({ '.env': 'TOKEN=one-long-secret' });
  await w.run('first', `${LOOK} touch built; echo x >a.txt; git stash; echo y >a.txt; git config mine.key 1`);
  expect(sh(w, 'grep -rl one-long-secret . || true', join(w.home, 'pool'))).toBe('');
  await w.killDaemon();
  await w.run('second', LOOK);
  expect([w.read('second.saw'), w.lines('setups')]).toEqual([w.read('first.saw'), ['run']]);
});

test('dependencies that were edited, or whose manifest has changed, are installed again', async () => {
  const w = world({ setup: INSTALL }, FILES);
  await w.run('edits', `echo 7 >node_modules/installed; ${WORK}`);
  await w.run('next', LOOK);
  expect(w.read('next.saw')).toContain('installed <==\n1');
  w.commit({ 'package.json': '2' });
  await w.run('last', LOOK);
  expect(w.read('last.saw')).toContain('installed <==\n2');
});

/** A project with one package and an install script, which the real npm runs. */
function npmWorld(script = '') {
  const postinstall = `echo run >>"$OUT/setups"; ${script}`;
  const manifest = { dependencies: { dep: 'file:dep.tgz' }, scripts: { postinstall } };
  const w = gitWorld(
    { setup: 'npm install --no-package-lock' },
    { files: { '.gitignore': 'node_modules\n', 'package.json': JSON.stringify(manifest) } },
  );
  // The pause parts the package's files from the end of the install, on any clock.
  const dep = { name: 'dep', version: '1.0.0', scripts: { postinstall: 'sleep 0.02' } };
  w.write({ 'package/package.json': JSON.stringify(dep), 'package/index.js': 'clean\n' }, w.out);
  sh(w, 'tar czf dep.tgz -C "$OUT" package; git add dep.tgz; git commit -qm dep');
  const show = 'cat node_modules/dep/* >"$OUT/$HEELER_TASK_ID.saw"';
  w.script('default', `${show}; touch "$OUT/$HEELER_TASK_ID.ready"; gate go; ${WORK}`);
  w.script('edits', 'echo dirty >node_modules/dep/index.js; touch "$OUT/edits.ready"; gate go');
  const start = async (...ids: string[]) => {
    await w.plan(
      'add',
      ids.map((id) => ({ id, prompt: id })),
    );
    await expect.poll(() => ids.every((id) => existsSync(join(w.out, `${id}.ready`)))).toBe(true);
  };
  return { w, start };
}

test("tasks share one install of npm's, and none sees what another has done to it", async () => {
  const { w, start } = npmWorld();
  await start('edits', 'second');
  await start('third');
  expect([w.read('second.saw'), w.read('third.saw')]).toEqual(Array(2).fill(expect.stringContaining('clean')));
  // `second` installs for itself if `edits` came first.
  expect(w.lines('setups').length).toBeLessThan(3);
});

test('an install that holds the path of its workspace is not shared', async () => {
  const { w, start } = npmWorld('pwd >node_modules/dep/where');
  await start('one', 'two');
  for (const id of ['one', 'two']) expect(w.read(`${id}.saw`)).toContain((await w.show(id)).worktree);
});

/** Each run of its set-up notes which file of the package it has found, and builds `a.txt`. */
function buildingWorld(script = '') {
  const { w } = npmWorld(
    `stat -c %i.%w node_modules/dep/index.js >>"$OUT/found"; mkdir dist; cp a.txt dist; ${script}`,
  );
  w.commit({ 'a.txt': 'old\n', '.gitignore': 'node_modules\ndist\n' });
  sh(w, 'npm install --package-lock-only --ignore-scripts; git add .; git commit -qm lock');
  w.configure({ setup: 'npm ci' });
  const check = 'cmp a.txt dist/a.txt && test "$(cat node_modules/dep/index.js)" = "$(cat expected)"';
  const run = async (id: string, work: string) => (await w.run(id, work, '--check', check)).overall;
  return { run, installs: () => new Set(w.lines('found')).size, setups: () => w.lines('found').length };
}

test('a set-up that builds runs for each commit, on packages that are installed once', async () => {
  const { run, installs, setups } = buildingWorld('mkdir node_modules/dep/made');
  for (const id of ['one', 'two']) expect(await run(id, `echo ${id} >a.txt; echo clean >expected`)).toBe('PASS');
  expect(setups()).toBeGreaterThanOrEqual(4);
  // The trials on the base have a copy.
  expect(installs()).toBeLessThanOrEqual(2);
  expect(await run('edits', 'echo dirty | tee expected >node_modules/dep/index.js')).toBe('ESCALATE');
});

test.each([
  ['changes a package', 'cat a.txt >>node_modules/dep/index.js', "printf 'clean\\nnew' >expected"],
  ['fails with its packages in place', 'test $npm_command = ci', 'echo clean >expected'],
])('a set-up that %s is run from nothing', async (_, script, expected) => {
  expect(await buildingWorld(script).run('t', `echo new >a.txt; ${expected}`)).toBe('PASS');
});

test('in the default home no folder above a worktree is hidden, and the pool still works', async () => {
  const gate = { checks: checks('case $(pwd -P) in */.*) exit 1; esac') };
  const w = world({ setup: INSTALL, gate }, { ...FILES, home: DEFAULT_HOME });
  w.write({ 'heeler-worktrees/left': 'by an earlier home' }, w.env.HOME);
  for (const id of ['first', 'second']) {
    expect((await w.run(id)).overall).toBe('PASS');
    rmSync(join(w.env.HOME, 'heeler-worktrees-2'), { recursive: true });
  }
  expect(w.lines('setups')).toEqual(['run']);
});

test("any other hidden home in the user's folder gets a visible folder of its own", async () => {
  const gate = { checks: checks('case $(pwd -P) in */.* | */heeler-worktrees/*) exit 1; esac') };
  const w = world({ gate }, { home: 'user/.heeler' });
  mkdirSync(join(w.env.HOME, 'heeler-worktrees'));
  expect((await w.run('t')).overall).toBe('PASS');
});

test('the pool is bounded in count and in size, and gc empties it', async () => {
  const w = world({ setup: INSTALL, concurrency: 4 }, FILES);
  w.script('default', `gate go; ${WORK}`);
  await w.plan('add', Array(4).fill({ prompt: 'x' }));
  await expect.poll(() => w.lines('starts')).toHaveLength(4);
  w.configure({ setup: INSTALL, concurrency: 1, pool_mb: 1 });
  w.open('go');
  await w.heeler('wait', ...(await w.json('ls', '--all')).map(({ id }) => id));
  await expect.poll(() => pooled(w)).toHaveLength(2);
  await w.heeler('gc');
  await expect.poll(() => pooled(w)).toEqual([]);

  w.commit({ large: 'x'.repeat(2 << 20) });
  await w.run('large');
  await expect.poll(() => pooled(w)).toEqual([]);
});
