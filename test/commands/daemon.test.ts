import {
  cpSync,
  existsSync,
  readdirSync,
  readFileSync,
  renameSync,
  rmSync,
  statSync,
  symlinkSync,
  writeFileSync,
} from 'node:fs';
import { dirname, join } from 'node:path';
import { DatabaseSync } from '@photostructure/sqlite';
import { expect, test } from 'vitest';
import { execute } from '../../src/platform/system/execute.ts';
import { byAttempt, WORK, world } from '../support/fixtures.ts';
import { longTest } from '../support/long.ts';
import { CLI, causes, isAlive, kill } from '../support/world.ts';

function filesUnder(dir: string): string[] {
  return readdirSync(dir, { recursive: true, encoding: 'utf8' })
    .map((name) => join(dir, name))
    .filter((path) => statSync(path, { throwIfNoEntry: false })?.isFile());
}

test('twenty commands at once give one daemon', async () => {
  const w = world();
  const statuses = await Promise.all(Array.from({ length: 20 }, () => w.json('status')));
  expect(new Set(statuses.map(({ pid }) => pid)).size).toBe(1);
  await expect.poll(() => w.processes()).toHaveLength(2);
  expect(await w.json('down')).toEqual({ stopped: true });
  await expect.poll(() => w.processes()).toEqual([]);
  expect(await w.json('down')).toEqual({ stopped: false });
});

test('a killed daemon comes back by itself, and finishes the task with no command given', async () => {
  const w = world();
  await w.add('t', `gate go; ${WORK}`, '--check', 'echo checked >"$OUT/checked"');
  await expect.poll(() => w.lines('starts')).toEqual(['t.1']);
  await w.killDaemon();
  w.open('go');
  await expect.poll(() => w.read('checked')).toBe('checked\n');
  expect(causes(await w.ended('t'))).toEqual([null]);
});

test('down leaves agents running, and the next daemon reads what they did meanwhile', async () => {
  const w = world();
  await w.add('t', `gate go; echo unobserved; ${WORK}`);
  await expect.poll(() => w.lines('starts')).toEqual(['t.1']);
  const waiting = w.start(['logs', '-f', 't']);
  await expect.poll(() => waiting.soFar.stdout).toContain('started');
  await w.heeler('down');
  expect(await isAlive(w.read('t.1.pid'))).toBe(true);
  w.open('go');
  await expect.poll(() => isAlive(w.read('t.1.pid'))).toBe(false);
  expect(await w.json('down')).toEqual({ stopped: false });
  expect(await w.ended('t')).toMatchObject({ state: 'done', summary: 'unobserved' });
  expect((await waiting.outcome).stdout).toContain('unobserved');
});

test('down --kill ends agents and checks, saves the work, and costs their tasks nothing', async () => {
  const w = world({ watchdog: { max_deaths: 1 }, gate: { max_failures: 1 } });
  await w.add('t', byAttempt('echo half >half.txt; echo 1 >"$OUT/working"; sleep 600', WORK));
  await w.add('c', undefined, '--check', 'echo 1 >"$OUT/checking"; test -e "$OUT/go" || sleep 600');
  await expect.poll(() => w.read('working') + w.read('checking')).toBe('1\n1\n');
  await w.heeler('down', '--kill');
  await expect.poll(() => w.processes()).toEqual([]);
  expect(w.filesIn('heeler/t')).toContain('half.txt');
  w.open('go');
  expect(await w.json('wait', 't', 'c')).toMatchObject([{ state: 'done' }, { overall: 'PASS', retry_count: 0 }]);
});

test('a set-up and a check survive a restart, and run once', async () => {
  const hold = (name: string) => `echo ${name} >>"$OUT/runs"; while [ ! -e "$OUT/${name}" ]; do sleep 0.05; done`;
  const w = world({ setup: hold('setup') });
  await w.add('t', undefined, '--check', hold('check'));
  for (const name of ['setup', 'check']) {
    await expect.poll(() => w.lines('runs')).toContain(name);
    await w.killDaemon();
    await w.heeler('status');
    w.open(name);
  }
  expect((await w.ended('t')).overall).toBe('PASS');
  expect(w.lines('runs')).toEqual(['setup', 'check']);
});

test('a pid that now belongs to another process is never signalled', async () => {
  const w = world();
  await w.add('t', byAttempt('sleep 600', WORK));
  await expect.poll(() => w.lines('starts')).toEqual(['t.1']);
  await w.heeler('down');
  for (const pid of await w.processes()) kill(pid);
  const stranger = execute('sh', ['-c', 'echo $$ >"$0"; exec sleep 600', join(w.out, 'stranger')], {
    cwd: '/',
    env: w.env,
  });
  await expect.poll(() => w.read('stranger')).toMatch(/\d\n/);
  for (const file of filesUnder(join(w.home, 'jobs')).filter((path) => path.endsWith('/pid')))
    writeFileSync(file, w.read('stranger'));
  expect(causes(await w.ended('t'))).toEqual(['process_gone', null]);
  expect(await isAlive(w.read('stranger'))).toBe(true);
  kill(Number(w.read('stranger')));
  await stranger;
});

test('a newer installation replaces the daemon under a running agent, and an older one does not', async () => {
  const w = world();
  await w.add('t', `gate go; ${WORK}`);
  const { pid } = await w.json('status');
  cpSync(dirname(CLI), join(w.root, 'upgrade/dist'), { recursive: true });
  cpSync(join(dirname(CLI), '../package.json'), join(w.root, 'upgrade/package.json'));
  symlinkSync(join(dirname(CLI), '../node_modules'), join(w.root, 'upgrade/node_modules'));
  const { stdout } = await execute('node', [join(w.root, 'upgrade/dist/heeler.cjs'), 'status', '--json'], {
    cwd: w.repo,
    env: w.env,
  });
  const upgraded = JSON.parse(stdout.toString()).pid;
  expect(upgraded).not.toBe(pid);
  expect((await w.json('status')).pid).toBe(upgraded);
  w.open('go');
  expect(causes(await w.ended('t'))).toEqual([null]);
});

test('a locked database refuses new work clearly, and loses no result', async () => {
  const w = world();
  await w.add('t', `gate go; ${WORK}`);
  await expect.poll(() => w.lines('starts')).toEqual(['t.1']);
  const other = new DatabaseSync(join(w.home, 'heeler.db'), { timeout: 5_000 });
  other.exec('begin immediate');
  w.open('go');
  expect(await w.heeler('add', 'x')).toMatchObject({
    status: 1,
    stderr: expect.stringMatching(/nothing was changed.*locked/),
  });
  other.close();
  expect((await w.ended('t')).state).toBe('done');
  expect(await w.json('ls')).toHaveLength(1);
});

test('a database from a newer heeler is left alone', async () => {
  const w = world();
  await w.heeler('up');
  await w.heeler('down');
  const database = new DatabaseSync(join(w.home, 'heeler.db'));
  database.exec('insert into migrations values (999)');
  database.close();
  expect(await w.heeler('status')).toMatchObject({
    status: 1,
    stderr: expect.stringMatching(/format 999.*upgrade heeler/),
  });
});

test('the daemon exits when its home is removed', async () => {
  const w = world();
  await w.heeler('up');
  // In one step: a daemon that sees config.toml go first saves its settings into the folder that is being emptied.
  renameSync(w.home, `${w.home}.gone`);
  rmSync(`${w.home}.gone`, { recursive: true });
  await expect.poll(() => w.processes()).toEqual([]);
});

test('up --foreground serves until it is told to stop', async () => {
  const w = world();
  const foreground = w.start(['up', '--foreground']);
  await expect.poll(() => existsSync(join(w.home, 'daemon.sock'))).toBe(true);
  expect((await w.heeler('up', '--foreground')).stderr).toContain('running already');
  foreground.child.kill('SIGTERM');
  expect((await foreground.outcome).status).toBe(0);
});

test('a task that is retried after its secret was forgotten is told so', async () => {
  const w = world();
  await w.json('run', 'use ghp_0123456789abcdefghijklmn', '--id', 't');
  await w.json('retry', 't');
  await w.ended('t');
  expect(w.read('t.1.prompt')).not.toContain('no longer has');
  expect(w.read('t.2.prompt')).toMatch(/use \[masked\].*a secret that heeler no longer has/s);
});

test('secrets reach the agent, and are in nothing that heeler keeps or shows', async () => {
  const w = world();
  const [value, shaped] = ['hunter2-and-then-some', `ghp_${'a1'.repeat(18)}`];
  w.script('t', `echo "$DB_PASSWORD ${shaped}"; echo "$DB_PASSWORD" >&2; [ $HEELER_ATTEMPT = 1 ] && exit 1; ${WORK}`);
  const check = 'echo "$DB_PASSWORD"; test $HEELER_ATTEMPT = 3';
  const run = await w.start(['run', `log in with ${value}`, '--id', 't', '--check', check], {
    env: { DB_PASSWORD: value },
  }).outcome;
  expect(run.status).toBe(0);
  expect(w.read('t.1.prompt')).toBe(`log in with ${value}`);
  const shown = await Promise.all(
    [['show', 't', '--json'], ['logs', 't'], ['deaths'], ['inbox'], ['report', 't']].map((args) => w.heeler(...args)),
  );
  for (const passing of ['jobs', 'trash']) await expect.poll(() => readdirSync(join(w.home, passing))).toEqual([]);
  const kept = filesUnder(w.home).filter((path) => !path.endsWith('bin/heeler'));
  for (const text of [
    JSON.stringify([run, shown]),
    w.git('log', 'heeler/t'),
    ...kept.map((path) => readFileSync(path, 'latin1')),
  ]) {
    expect([text.includes(value), text.includes(shaped)]).toEqual([false, false]);
  }
  expect(
    [w.home, join(w.home, 'daemon.sock'), ...kept].filter(
      (path) => !/config\.toml$|\/pool\/.+/.test(path) && statSync(path).mode & 0o077,
    ),
  ).toEqual([]);
});

test('a flood of output, in one line or many, leaves a bounded log with its end', async () => {
  const w = world();
  const watch = 'du -sk "$HEELER_HOME/jobs" | cut -f1 >"$OUT/raw"';
  const task = await w.run(
    't',
    `head -c 100000000 /dev/zero | tr '\\0' x; yes a line | head -c 100000000; sleep 1; ${watch}; echo; echo the end; ${WORK}`,
  );
  expect(task.summary).toMatch(/the end$/);
  expect(Number(w.read('raw'))).toBeLessThan(40_000);
  expect(
    filesUnder(w.home).reduce((bytes, path) => bytes + (statSync(path, { throwIfNoEntry: false })?.size ?? 0), 0),
  ).toBeLessThan(50_000_000);
  expect((await w.json('logs', 't.1')).at(-1).text).toMatch(/the end\n$/);
});

test('low disk stops dispatch with one notice, which closes when there is space', async () => {
  const w = world({ min_free_mb: 1_000_000_000 });
  expect(await w.add('t')).toMatchObject({ state: 'waiting', reason: 'low_disk' });
  expect(await w.json('inbox', '--wait')).toMatchObject([{ kind: 'paused', text: expect.stringContaining('MB free') }]);
  w.configure({});
  await w.ended('t');
  expect(await w.json('inbox')).toMatchObject([{ kind: 'done' }]);
});

test('a disk that really fills up refuses new work, names the cause, and loses nothing', async ({ skip }) => {
  const w = world();
  const run = (...argv: string[]) => execute(argv[0], argv.slice(1), { cwd: '/', env: w.env });
  skip(
    (await run('mount', '-t', 'tmpfs', '-o', 'size=16m,mode=700', 'tmpfs', w.home)).exit !== 0,
    'mounting a small disk needs root',
  );
  try {
    w.configure({});
    await w.add('t', `${WORK}echo 1 >"$OUT/ready"; gate go`, '--check', 'test -f t.txt');
    await expect.poll(() => w.read('ready')).toBe('1\n');
    await run('sh', '-c', 'cat /dev/zero >"$HEELER_HOME/ballast"');
    w.open('go');
    await expect.poll(() => isAlive(w.read('t.1.pid'))).toBe(false);
    expect(await w.heeler('add', 'x')).toMatchObject({
      status: 1,
      stderr: expect.stringMatching(/no space left|disk is full/i),
    });
    expect((await w.json('status')).warnings).toEqual([expect.stringContaining('0 MB free')]);
    rmSync(join(w.home, 'ballast'));
    expect(await w.ended('t')).toMatchObject({ overall: 'PASS', changed_files: ['t.txt'] });
    expect(await w.json('ls')).toHaveLength(1);
  } finally {
    await w.heeler('down', '--kill');
    await run('umount', '--lazy', w.home);
  }
});

test('gc forgets old acknowledged tasks, and takes no work', async () => {
  const w = world();
  for (const id of ['unmerged', 'by-hand', 'unread']) await w.run(id);
  const { worktree } = await w.run('escalated', undefined, '--check', 'false');
  w.git('merge', '--quiet', 'heeler/by-hand');
  await w.heeler('ack', 'unmerged', 'by-hand', 'escalated');
  expect(await w.json('gc')).toMatchObject({ tasks: 0 });
  expect(await w.json('gc', '--older-than', '0s')).toEqual({ tasks: 2, branches: 1, kept: [] });
  expect((await w.json('ls')).map(({ id }) => id)).toEqual(['unread', 'escalated']);
  expect(w.git('branch', '--format=%(refname:short)').split('\n')).toEqual([
    'heeler/escalated',
    'heeler/unmerged',
    'heeler/unread',
    'main',
  ]);
  expect([existsSync(worktree), readdirSync(join(w.home, 'logs')).length]).toEqual([true, 2]);
});

test.runIf(process.platform === 'linux')('install service writes a unit whose command runs the daemon', async () => {
  const w = world({}, { home: 'my 100% home' });
  w.write({ systemctl: '#!/bin/sh\necho "$@" >>"$OUT/systemctl"' }, join(w.root, 'bin'));
  const { file } = await w.json('install', 'service');
  expect(w.lines('systemctl').map((line) => line.split(' ')[1])).toEqual(['daemon-reload', 'enable', 'start']);
  const unit = readFileSync(file, 'utf8');
  expect(unit).toContain('KillMode=process');
  const cwd = /^WorkingDirectory=(.*)/m.exec(unit)?.[1].replaceAll('%%', '%') as string;
  const service = execute('sh', ['-c', `exec ${/^ExecStart=(.*)/m.exec(unit)?.[1]}`], { cwd, env: w.env });
  expect((await w.run('t')).state).toBe('done');
  await w.heeler('uninstall', 'service');
  await w.heeler('down');
  expect([(await service).exit, existsSync(file)]).toEqual([0, false]);
});

longTest('the demo runs to its end and leaves nothing behind', async () => {
  const w = world();
  const { status, stdout, stderr } = await w.heeler('demo');
  expect([status, stderr]).toEqual([0, '']);
  expect(stdout).toMatch(
    /fix done \(PASS\)[\s\S]*faster escalated[\s\S]*usage_limit[\s\S]*needs_review[\s\S]*No open notices/,
  );
  expect(readdirSync(w.env.TMPDIR)).toEqual([]);
});
