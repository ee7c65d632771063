import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { execute } from '../../src/platform/system/execute.ts';
import { byAttempt, checks, WORK, world } from '../support/fixtures.ts';
import { CLI, isAlive } from '../support/world.ts';

test('a task ends done on its own branch, and the checkout is untouched', async () => {
  const w = world();
  const task = await w.run('t', undefined, '--check', 'test -f t.txt');
  expect(task).toMatchObject({
    id: 't',
    state: 'done',
    reason: null,
    resume_at: null,
    overall: 'PASS',
    retry_count: 0,
    branch: 'heeler/t',
    worktree: null,
  });
  expect(task.commit).toBe(w.git('rev-parse', 'heeler/t'));
  expect(task.attempts).toMatchObject([{ id: 't.1', cause: null, ended_at: expect.stringMatching(/^\d{4}-.*Z$/) }]);
  expect(w.read('t.1.prompt')).toBe('do t');
  expect([w.git('status', '--porcelain'), w.git('worktree', 'list').split('\n').length]).toEqual(['', 1]);
  expect((await w.heeler('diff', 't.1')).stdout).toContain('+t.1\n');
});

test('with no check it is UNCHECKED, and says so', async () => {
  const w = world();
  const { stdout, stderr, status } = await w.heeler('run', 'anything');
  expect(status).toBe(0);
  expect(stderr).toContain('UNCHECKED');
  expect(stdout).toMatch(/^t-[0-9a-f]{10} done \(UNCHECKED\)/);
});

test('a notice stays open until it is acknowledged, and each ending makes one', async () => {
  const w = world();
  expect((await w.heeler('run', 'x', '--id', 't', '--check', 'false')).status).toBe(1);
  for (const _ of [1, 2]) expect(await w.json('inbox')).toMatchObject([{ id: 'n-1', task_id: 't', kind: 'escalated' }]);
  await w.heeler('retry', 't', '--check', 'true', '--note', 'Try harder.');
  expect(await w.ended('t')).toMatchObject({ state: 'done', retry_count: 0 });
  expect(w.read('t.4.prompt')).toContain('Try harder.');
  expect(await w.json('inbox')).toMatchObject([{ id: 'n-2', kind: 'done' }]);
  expect((await w.heeler('ack', 'n-2', 'nobody')).status).toBe(2);
  expect(await w.json('ack', 't.4')).toMatchObject([{ id: 'n-2', state: 'acked' }]);
  expect([await w.json('inbox'), await w.json('ack', 'n-2')]).toEqual([[], []]);
});

test('run acknowledges only with --ack or on a terminal', async () => {
  const w = world();
  await w.heeler('run', 'x', '--id', 'piped');
  await w.heeler('run', 'x', '--id', 'flagged', '--ack');
  const command = `node '${CLI}' run x --id watched`;
  await execute(
    'script',
    process.platform === 'darwin' ? ['-q', '/dev/null', 'sh', '-c', command] : ['-qec', command, '/dev/null'],
    { cwd: w.repo, env: w.env },
  );
  expect((await w.json('ls')).map(({ state }) => state)).toEqual(['done', 'done', 'done']);
  expect(await w.json('inbox')).toMatchObject([{ task_id: 'piped' }]);
});

test('a worker cannot acknowledge or act on tasks', async () => {
  const w = world();
  await w.run('first');
  await w.run(
    't',
    `for c in 'ack first' 'ack --all' 'retry first' 'cancel t' 'done first' down; do heeler $c; echo $? >>"$OUT/statuses"; done; ${WORK}`,
  );
  expect(w.lines('statuses')).toEqual(['1', '1', '1', '1', '1', '1']);
  expect(await w.json('inbox')).toHaveLength(2);
});

test('Ctrl-C leaves the task running, and logs -f follows it to its end', async () => {
  const w = world();
  w.script('t', `echo early; gate go; echo late; ${WORK}`);
  const run = w.start(['run', 'x', '--id', 't']);
  await expect.poll(() => run.soFar.stderr).toContain('t.1 | early');
  run.child.kill('SIGINT');
  expect(await run.outcome).toMatchObject({ status: 130, stderr: expect.stringContaining('t keeps running') });
  expect((await w.heeler('wait', 't', '--timeout', '100ms')).status).toBe(124);
  expect((await w.heeler('inbox', '--wait', '--timeout', '100ms')).status).toBe(124);

  const logs = w.start(['logs', '-f', 't', '--json']);
  await expect.poll(() => logs.soFar.stdout).toContain('early');
  await w.killDaemon();
  w.open('go');
  const texts = JSON.parse((await logs.outcome).stdout).map(({ text }) => text.trim());
  expect(texts).toEqual(['attempt t.1 started on scripted', 'early', 'late', 'done']);
});

test('attempts are numbered on from the id that was given', async () => {
  const w = world();
  w.script('task-17', byAttempt('', '', '', '', 'exit 1', WORK));
  await w.heeler('add', 'x', '--id', 'task-17.5');
  expect((await w.ended('task-17.5')).attempts.map(({ id }) => id)).toEqual(['task-17.5', 'task-17.6']);
});

test('adding the same task again does nothing, and a different one with its id is refused', async () => {
  const w = world();
  await Promise.all([1, 2, 3].map(() => w.add('t')));
  await w.ended('t');
  expect(await w.heeler('add', 'do t', '--id', 't', '--check', 'false')).toMatchObject({
    status: 0,
    stderr: expect.stringContaining('had been added already'),
  });
  expect(await w.heeler('add', 'another', '--id', 't')).toMatchObject({
    status: 2,
    stderr: expect.stringContaining('another prompt'),
  });
  expect(await w.heeler('add', 'do t', '--id', 'T')).toMatchObject({
    status: 2,
    stderr: expect.stringContaining('letter case'),
  });
  expect(w.lines('starts')).toEqual(['t.1']);
});

test('priorities decide the order, and the order of adding breaks ties', async () => {
  const w = world({ concurrency: 1 });
  await w.heeler('pause');
  for (const [id, priority] of [
    ['low', '-1'],
    ['a', '0'],
    ['high', '5'],
    ['b', '0'],
  ])
    await w.add(id, undefined, '--priority', priority);
  expect(await w.show('a')).toMatchObject({ state: 'queued', reason: 'paused' });
  await w.heeler('resume');
  await w.heeler('wait');
  expect(w.lines('starts')).toEqual(['high.1', 'a.1', 'b.1', 'low.1']);
});

test('the limits of the fleet, a team and an agent hold, and can be raised without a restart', async () => {
  const settings = {
    concurrency: 3,
    agents: { other: { concurrency: 1 } },
    teams: { solo: { concurrency: 1, instructions: 'solo.md' } },
  };
  const w = world(settings, { files: { 'solo.md': 'Work alone.' } });
  w.script('default', `gate go; ${WORK}`);
  for (const [id, ...flags] of [
    ['s1', '--team', 'solo'],
    ['s2', '--team', 'solo'],
    ['o1', '--agent', 'other'],
    ['o2', '--agent', 'other'],
    ['p1'],
    ['p2'],
  ]) {
    await w.add(id, undefined, ...flags);
  }
  const running = async () => (await w.json('ls', '--state', 'running')).map(({ id }) => id);
  expect(await running()).toEqual(['s1', 'o1', 'p1']);
  w.configure({ ...settings, concurrency: 9 });
  await expect.poll(running).toEqual(['s1', 'o1', 'p1', 'p2']);
  w.open('go');
  expect((await w.heeler('wait')).status).toBe(0);
  expect(w.read('s2.1.prompt')).toBe('Work alone.\n\ndo s2');
});

test("a task gets its caller's environment, not the daemon's, less the ties to a calling agent", async () => {
  const w = world({ setup: 'echo "$COLOUR" >"$OUT/setup"', agents: { scripted: { env: { EXTRA: 'yes' } } } });
  await w.start(['up'], { env: { COLOUR: 'red', ONLY_DAEMON: '1' } }).outcome;
  w.script('t', `echo "$COLOUR $EXTRA [$ONLY_DAEMON$CLAUDECODE$GIT_DIR]" >"$OUT/agent"; ${WORK}`);
  const env = { COLOUR: 'blue', CLAUDECODE: '1', GIT_DIR: '/nowhere' };
  expect(
    (
      await w.start(['run', 'x', '--id', 't', '--check', 'test "$COLOUR $HEELER_ATTEMPT_ID" = "blue t.1"'], { env })
        .outcome
    ).status,
  ).toBe(0);
  expect([w.read('setup'), w.read('agent')]).toEqual(['blue\n', 'blue yes []\n']);
});

test('cancel works on a task that is queued, setting up, checking or escalated', async () => {
  const w = world({ concurrency: 1, setup: '[ $HEELER_TASK_ID != setup ] || { echo $$ >"$OUT/setup"; sleep 600; }' });
  const escalated = await w.run('escalated', undefined, '--check', 'false');
  w.write({ 'by-hand.txt': 'mine' }, escalated.worktree);
  await w.add('setup');
  await w.add('queued');
  await w.add('checking', undefined, '--check', 'echo $$ >"$OUT/checking"; touch litter; sleep 600');
  expect(await w.json('cancel', 'queued')).toMatchObject({ state: 'cancelled', attempts: [] });
  for (const id of ['setup', 'checking']) {
    await expect.poll(() => w.read(id)).toMatch(/\d\n/);
    expect(await w.json('cancel', id)).toMatchObject({ state: 'cancelled', worktree: null });
    expect(await isAlive(w.read(id))).toBe(false);
  }
  await w.heeler('cancel', 'escalated');
  expect(w.filesIn('heeler/checking')).toEqual(['README.md', 'checking.txt']);
  expect(w.filesIn('heeler/escalated')).toContain('by-hand.txt');
  expect([await w.json('inbox'), w.git('worktree', 'list').split('\n').length]).toEqual([[], 1]);
});

test('a task starts from its target as that is at dispatch, and add names what it will not see', async () => {
  const w = world();
  w.git('branch', 'release');
  await w.heeler('pause');
  w.write({ 'draft.txt': 'not committed' });
  expect((await w.heeler('add', 'x', '--id', 'a')).stderr).toContain(
    'will not see these uncommitted changes: draft.txt',
  );
  await w.add('b', undefined, '--target', 'release');
  w.commit({ 'later.txt': 'later' });
  await w.heeler('resume');
  await w.heeler('wait');
  expect([w.filesIn('heeler/a'), w.filesIn('heeler/b')]).toEqual([
    ['README.md', 'a.txt', 'later.txt'],
    ['README.md', 'b.txt'],
  ]);
});

test('a shared workspace is edited in place, and nothing is committed', async () => {
  const w = world({ workspace: 'shared', gate: { checks: checks('test -f t.txt') } });
  w.write({ 'README.md': 'my own edit\n' });
  const head = w.git('rev-parse', 'HEAD');
  expect(await w.run('t')).toMatchObject({ overall: 'PASS', branch: null, commit: null, changed_files: ['t.txt'] });
  expect([w.git('rev-parse', 'HEAD'), w.git('branch'), w.git('status', '--porcelain')]).toEqual([
    head,
    '* main',
    'M README.md\n?? t.txt',
  ]);
  expect((await w.heeler('diff', 't')).stdout).toContain('+t.1');
  expect((await w.run('idle', 'true')).reason).toBe('max_failures');
  expect((await w.heeler('add', 'x', '--merge')).status).toBe(2);
});

test('outside git, tasks work in place, one at a time', async () => {
  const w = world();
  const cwd = w.env.HOME;
  w.script('default', `gate go; ${WORK}`);
  for (const id of ['a', 'b']) await w.start(['add', 'x', '--id', id, '--check', `test -f ${id}.txt`], { cwd }).outcome;
  expect((await w.json('ls')).map(({ state }) => state)).toEqual(['running', 'queued']);
  w.open('go');
  expect(await w.json('wait', 'a', 'b')).toMatchObject([
    { overall: 'PASS', changed_files: ['a.txt'] },
    { overall: 'PASS', changed_files: ['b.txt'] },
  ]);
  expect(existsSync(join(cwd, '.git'))).toBe(false);
});

test('a read-only task needs an answer and no change', async () => {
  const w = world({ gate: { checks: checks('false') } });
  expect(await w.run('t', 'echo "It is 42."', '--read-only')).toMatchObject({
    state: 'done',
    overall: 'UNCHECKED',
    summary: 'It is 42.',
  });
  expect((await w.run('mute', 'true', '--read-only')).state).toBe('escalated');
});

test('init writes what it finds, which is also what is used without the file', async () => {
  const w = world({}, { files: { 'package.json': '\ufeff{"scripts": {"test": "test -f t.txt"}}' } });
  const { stderr, stdout } = await w.heeler('run', 'x', '--id', 't');
  expect([stderr, stdout]).toEqual([expect.stringContaining('check `npm test`'), expect.stringContaining('(PASS)')]);
  expect(await w.json('init')).toMatchObject({ setup: null, checks: [{ name: 'test', run: 'npm test' }] });
  expect((await w.heeler('init')).status).toBe(1);
  const findings = await w.json('doctor');
  expect(findings.filter(({ status }) => status === 'fail')).toEqual([]);
  expect(findings).toContainEqual({ name: 'gate', status: 'ok', detail: 'checks: npm test; set-up: none' });
});

test("an agent's terminal escapes never reach the terminal", async () => {
  const w = world();
  await w.run('t', `printf '\\033]0;title\\007\\033[2Jplain\\010\\n'; ${WORK}`);
  for (const args of [['logs', 't'], ['show', 't'], ['inbox'], ['report', 't']]) {
    const { stdout } = await w.heeler(...args);
    expect(stdout).toContain('plain');
    expect(stdout).not.toMatch(/[^\P{Cc}\n]/u);
  }
});

test('a retry of several starts all or none', async () => {
  const w = world();
  await w.run('t');
  await w.add('busy', 'gate go');
  expect((await w.heeler('retry', 't', 'nobody')).status).toBe(2);
  expect(await w.json('show', 't')).toMatchObject({ state: 'done', attempts: [{}] });
  expect(await w.heeler('retry', 't', 't.1', 'busy')).toMatchObject({
    status: 1,
    stderr: expect.stringContaining('busy is still'),
  });
  expect(await w.json('show', 't')).toMatchObject({ state: 'done', attempts: [{}] });
  w.open('go');
  await w.ended('busy');
  expect((await w.json('retry', 't', 't.1', 'busy')).map(({ id }) => id)).toEqual(['t', 'busy']);
  expect((await w.ended('t')).attempts).toHaveLength(2);
});

test('run shows the start of what a set-up or a check prints, and logs has it all', async () => {
  const w = world({ setup: 'seq -f "installed %g" 3000' });
  w.script('t', 'seq -f "worked %g" 40; touch t.txt');
  const { stderr } = await w.heeler('run', 'x', '--id', 't', '--check', 'seq -f "passed %g" 3000');
  const count = (text: string, word: string) => text.match(new RegExp(`\\| ${word} \\d`, 'g'))?.length;
  expect(['installed', 'worked', 'passed'].map((word) => count(stderr, word))).toEqual([10, 40, 10]);
  expect(stderr.match(/`heeler logs t` has the rest/g)).toHaveLength(2);
  expect(count((await w.heeler('logs', 't')).stdout, 'passed')).toBe(3000);
});
