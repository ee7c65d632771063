import { join } from 'node:path';
import { expect, test } from 'vitest';
import { world } from '../support/fixtures.ts';
import type { Outcome } from '../support/world.ts';

function expectRefusal({ status, stdout, stderr }: Outcome, pattern: RegExp | string): void {
  expect(stderr).toMatch(pattern);
  expect(stderr).toMatch(/^heeler: .*\n$/);
  expect([status, stdout]).toEqual([2, '']);
}

test('bad arguments get one line and exit 2, and add nothing', async () => {
  const w = world();
  w.git('branch', 'heeler/taken');
  const cases: [string[], RegExp | string][] = [
    [['add'], 'give one of'],
    [['add', ' \n'], 'the prompt is empty'],
    [['add', 'x', '--agent', 'scriptd'], 'unknown agent "scriptd"; the nearest is "scripted"'],
    [['add', 'x', '--agent', 'constructor'], 'unknown agent'],
    [['add', 'x', '--team', 'dev1'], 'unknown team "dev1"'],
    [['add', 'x', '--after', 'nobody'], 'no such task'],
    [['add', 'x', '--merge'], 'no check is configured'],
    [['add', 'x', '--target', 'nowhere'], 'no local branch'],
    [['add', 'x', '--target', 'main^'], 'not a branch name'],
    [['add', 'x', '--priority', 'high'], 'must be a number'],
    [['add', 'x', '--timeout', '30'], 'duration with a unit'],
    [['add', 'x', '--budget-usd', '5'], 'reports no cost'],
    [['add', 'x', '--check', ''], 'must not be empty'],
    [['add', 'x', '--id', 'taken'], 'the branch heeler/taken exists'],
    [['add', '--file', 'missing.md'], 'cannot read missing.md'],
    [['add', '--file', '/dev/zero'], 'the limit is 4 MiB'],
    [['add', 'x', '--chek', 'true'], /unknown option.*Did you mean --check/],
    [['show', '../x'], 'there is no task'],
    [['ack', 'n-9'], 'there is no notice'],
    [['pause', 'nobody'], 'unknown agent'],
    [['ls', '--state', 'finished'], 'not a state'],
    [['inbx'], 'Did you mean inbox'],
    [['add', 'fix', 'the', 'bug'], 'Put the prompt in quotes'],
    ...['../up', 'a/b', '-x', 'a b', 'a..b', 'x.lock', '', 'a.0', 'a.1.2', 'n-4', 't-0123456789', 'x'.repeat(81)].map(
      (id): [string[], string] => [['add', 'x', `--id=${id}`], 'the id'],
    ),
  ];
  for (const [args, pattern] of cases) expectRefusal(await w.heeler(...args), pattern);
  expectRefusal(await w.start(['add', '-'], { input: Buffer.from('\ufeffhi', 'utf16le') }).outcome, 'not UTF-8');
  expect(await w.json('ls')).toEqual([]);
});

test('a bad setting is named with its file', async () => {
  const w = world();
  const cases: [string, RegExp | string][] = [
    [
      '[watchdog]\nstal_after = "1m"',
      /heeler\.toml: unknown key "watchdog\.stal_after"; the nearest is "watchdog\.stall_after"/,
    ],
    ['Setup = "x"', 'the nearest is "setup"'],
    ['timeout = 5', 'timeout must be a duration'],
    ['timeout = "5 parsecs"', 'timeout must be a duration'],
    ['\nsetup = "unclosed', /heeler\.toml, line 2/],
    ['concurrency = 2', /move it to .*config\.toml/],
    ['copy = ["../secret"]', 'inside the repository'],
    ['[[gate.checks]]\nname = "x"', 'gate.checks[1].run is missing'],
    ['[agents.mine]\nkind = "command"', 'agents.mine.command is missing'],
    ['[agents.scripted]\nfallback = "nope"', 'unknown agent "nope"'],
    ['[report]\ntemplate = "absent.md"', 'absent.md'],
  ];
  for (const [text, pattern] of cases) {
    w.write({ 'heeler.toml': text });
    expectRefusal(await w.heeler('add', 'x'), pattern);
  }
  expect((await w.heeler('doctor')).status).toBe(2);
});

test('work under way keeps its last good settings, across a restart too', async () => {
  const w = world();
  await w.heeler('pause');
  await w.add('t');
  w.write({ 'config.toml': 'concurency = 2' }, w.home);
  await w.heeler('down');
  expect((await w.json('resume')).warnings).toEqual([expect.stringContaining('the nearest is "concurrency"')]);
  expect((await w.ended('t')).state).toBe('done');
});

test('an agent whose entry goes with a change of branch is still adopted', async () => {
  const w = world();
  w.write({ 'heeler.toml': `[agents.local]\nkind = "command"\ncommand = ["sh", "${w.root}/agent.sh"]` });
  await w.add('t', 'gate go; touch t.txt', '--agent', 'local');
  await expect.poll(() => w.lines('starts')).toEqual(['t.1']);
  w.git('stash', '--include-untracked');
  await w.killDaemon();
  await w.heeler('status');
  w.open('go');
  expect(await w.ended('t')).toMatchObject({ state: 'done', attempts: [{ cause: null }] });
  expect((await w.heeler('add', 'x', '--agent', 'local')).status).toBe(2);
});

test('files with a byte order mark, CRLF and Korean read as clean ones do', async () => {
  const w = world();
  w.write({
    'heeler.toml': '\ufeff# 설정\r\n\r\n[[gate.checks]]\r\nname = "시험"\r\nrun = """\r\ntrue\r\ntrue\r\n"""\r\n',
    'plan.json': '\ufeff{"tasks": [\r\n{"id": "a", "prompt": "고쳐 주세요"}]}\r\n',
    'prompt.md': '\ufeff# 제목\r\n\r\n본문\r\n',
  });
  await w.heeler('add', '--plan', 'plan.json');
  await w.heeler('add', '--file', 'prompt.md', '--id', 'b');
  expect(await w.json('wait', 'a', 'b')).toMatchObject([
    { title: '고쳐 주세요', overall: 'PASS', checks: [{ name: '시험' }] },
    { title: '제목' },
  ]);
  expect(w.read('b.1.prompt')).toBe('# 제목\n\n본문\n');
});

test('a plan is added whole or not at all', async () => {
  const w = world();
  const plan = (...tasks: object[]) => w.plan('add', tasks);
  const good = { id: 'good', prompt: 'x' };
  expectRefusal(
    await plan(good, { id: 'b', promt: 'x' }),
    /task 2 \(b\): unknown key "promt"; the nearest is "prompt"/,
  );
  expectRefusal(await plan(good, { prompt: 'x', agent: 'nobody' }), /task 2: unknown agent/);
  expectRefusal(await plan(good, good), 'used twice');
  expectRefusal(await plan(good, { id: 'b', prompt: 'x', after: 'ghost' }), /task 2 \(b\).*"ghost"/);
  expectRefusal(
    await plan(
      { id: 'behind', prompt: 'x', after: 'a' },
      { id: 'a', prompt: 'x', after: ['b'] },
      { id: 'b', prompt: 'x', after: ['a'] },
    ),
    /task 2 \(a\).*cycle: a after b after a/,
  );
  expectRefusal(await plan({ ...good, after: 'good' }), 'cycle');
  expectRefusal(await plan(...Array(10_001).fill({ prompt: 'x' })), 'the limit is 10,000');
  expect(await w.json('ls')).toEqual([]);

  w.write({
    'plan.toml':
      '[[tasks]]\nprompt = "one"\nread-only = true\n\n[[tasks]]\nprompt = "two"\ncheck = ["true"]\npriority = 2\n',
  });
  expect(await w.json('add', '--plan', 'plan.toml', '--agent', 'other')).toMatchObject([
    { agent: 'other', title: 'one' },
    { agent: 'other', priority: 2 },
  ]);
});

test('a prompt of 4 MiB arrives whole', async () => {
  const w = world();
  const prompt = '가'.repeat(1_398_101).concat('x');
  expect((await w.start(['run', '-', '--id', 't'], { input: prompt }).outcome).status).toBe(0);
  expect(w.read('t.1.prompt') === prompt).toBe(true);
  expectRefusal(await w.start(['add', '-'], { input: `${prompt}x` }).outcome, 'the limit is 4 MiB');
});

test('a repository without commits is refused', async () => {
  expectRefusal(await world({}, { files: {} }).heeler('add', 'x'), 'has no commits yet');
});

test('awkward paths, a very long home and a missing git identity all work', async () => {
  const w = world(
    {},
    { repo: `내 저장소/it's "$HOME" %s`, home: `상태 폴더/${'long-'.repeat(40)}/${'long-'.repeat(40)}` },
  );
  const task = await w.run('t', 'mkdir -p "새 폴더"; echo x >"새 폴더/-a *.txt"', '--check', 'true', '--merge');
  expect(task).toMatchObject({ overall: 'PASS', changed_files: ['새 폴더/-a *.txt'] });
  expect(w.git('log', '-1', '--format=%an <%ae>', 'main')).toBe('heeler <heeler@localhost>');
});

test("commits carry the user's identity, and a detached HEAD can be started from", async () => {
  const w = world();
  w.git('config', 'user.name', 'The User');
  w.git('config', 'user.email', 'user@localhost');
  w.git('checkout', '--quiet', '--detach');
  expect(await w.run('t')).toMatchObject({ state: 'done', target: null });
  expect(w.git('log', '-1', '--format=%an <%ae>', 'heeler/t')).toBe('The User <user@localhost>');
});

test('a home that is not a directory is refused', async () => {
  const w = world();
  expectRefusal(
    await w.start(['status'], { env: { HEELER_HOME: join(w.repo, 'README.md') } }).outcome,
    'HEELER_HOME must be a directory',
  );
});

test('a home that has other uses is refused, and left as it is', async () => {
  const w = world({}, { files: { 'jobs/mine': '' } });
  for (const HEELER_HOME of [w.repo, w.env.HOME])
    expectRefusal(await w.start(['status'], { env: { HEELER_HOME } }).outcome, 'has other uses');
  expect(w.git('status', '--porcelain')).toBe('');
});

test('in a directory that is gone, init and doctor say so, and other commands work', async () => {
  const w = world();
  const gone = join(w.root, 'gone');
  w.wrapper = ['/bin/sh', '-c', `mkdir ${gone} && cd ${gone} && rmdir ${gone} && exec "$@"`, 'sh'];
  for (const command of ['init', 'doctor'])
    expect(await w.heeler(command)).toMatchObject({ status: 2, stderr: expect.stringContaining(`${gone}, no longer`) });
  for (const command of ['mcp', 'ls']) expect(await w.heeler(command)).toMatchObject({ status: 0, stderr: '' });
  w.wrapper = [];
});
