import { join } from 'node:path';
import { expect, test } from 'vitest';
import { auditedCommand } from '../../src/platform/audit/commands.ts';
import { byAttempt, stream, WORK, world } from '../support/fixtures.ts';

const did = (id: string, tool: string, input: object, failed = false) =>
  stream.call(id, tool, input) + stream.returned(id, 'error: a mere word', failed);

test.each([
  'git commit -m x',
  'git -C app push origin',
  'cd app && npm i zod',
  'CI=1 pnpm --filter web run build:prod',
  'sudo apt-get -y install jq',
  'uv run pytest -q',
  'python3 -m pip install x',
  './gradlew test',
  'cargo +nightly test',
  "sh -c 'docker ps'",
  'ls\nterraform apply',
  'echo a | kubectl apply -f -',
])('%j is audited', (command) => expect(auditedCommand(command)).toBe(command));

test.each([
  'ls -la',
  'git status',
  'git log --grep commit',
  'cat Makefile docker-compose.yml',
  'grep -r "npm install" .',
  'echo make',
  'npm view zod',
  'cat test/make.js',
])('%j is not', (command) => expect(auditedCommand(command)).toBeNull());

test('edits and commands that matter are recorded once, across a crash, and every call is counted', async () => {
  const w = world({ teams: { dev1: {} } });
  const script = [
    stream.init(),
    did('1', 'Edit', { file_path: join(w.home, 'worktrees/t/src/a.ts') }),
    did('2', 'Bash', { command: 'ls' }),
    did('3', 'Bash', { command: `git commit -m "my-own-password ${'가'.repeat(300)}"` }, true),
    'echo 1 >"$OUT/ready"; gate go; echo x >by-shell.txt\n',
    stream.call('4', 'Bash', { command: 'npm test' }),
    stream.result(),
  ].join('');
  w.env.DB_PASSWORD = 'my-own-password';
  await w.add('t', script, '--agent', 'streaming', '--team', 'dev1');
  await expect.poll(() => w.read('ready')).toBe('1\n');
  await w.killDaemon();
  w.open('go');
  await w.ended('t');
  await w.run('plain', 'mkdir src; echo x >src/a.ts');

  const records = await w.json('audit', 't');
  expect(records).toMatchObject([
    { schema_version: 2, task_id: 't', attempt_id: 't.1', team: 'dev1', tool: 'Edit', outcome: 'ok', file: 'src/a.ts' },
    { tool: 'Bash', outcome: 'failed', command: `git commit -m "[masked] ${'가'.repeat(157)}…` },
    { outcome: 'interrupted', command: 'npm test' },
  ]);
  expect(await w.json('audit', '--team', 'dev1')).toEqual(records);
  expect(await w.heeler('audit', '--team', 'dev2')).toMatchObject({
    status: 2,
    stderr: expect.stringContaining('the nearest is "dev1"'),
  });
  expect(await w.json('audit', '--file', 'src/a.ts')).toMatchObject([
    { task_id: 't', tool: 'Edit' },
    { task_id: 'plain', kind: 'change' },
  ]);
  expect(await w.json('audit', '--file', join(w.repo, 'by-shell.txt'))).toMatchObject([{ task_id: 't' }]);
  expect((await w.json('stats')).total.tool_calls).toBe(4);
});

test('three failed edits in a row show on the task, apart from the gate', async () => {
  const w = world();
  const edits = (...failures: boolean[]) =>
    stream.init() +
    failures.map((failed, n) => did(`${n}`, 'Edit', { file_path: `f${n}` }, failed)).join('') +
    WORK +
    stream.result();
  expect(
    (await w.run('mixed', edits(true, true, false, true, false, false), '--agent', 'streaming')).attempts,
  ).toMatchObject([{ failed_edit_warnings: 0 }]);
  expect(await w.run('stuck', edits(true, true, true), '--agent', 'streaming')).toMatchObject({
    retry_count: 0,
    attempts: [{ failed_edit_warnings: 1 }],
  });
});

test('in a shared workspace, what another task edited is not put down to this one', async () => {
  const w = world({ workspace: 'shared', agent: 'streaming' });
  const writes = (file: string) =>
    `${stream.init()}gate go; echo x >${file}\n${did('1', 'Write', { file_path: join(w.repo, file) })}gate end\n${stream.result()}`;
  for (const id of ['a', 'b']) await w.add(id, writes(`${id}.txt`));
  await expect.poll(() => w.lines('starts')).toHaveLength(2);
  w.open('go');
  await expect.poll(() => w.json('audit')).toHaveLength(2);
  w.open('end');
  expect(await w.json('wait', 'a', 'b')).toMatchObject([{ changed_files: ['a.txt'] }, { changed_files: ['b.txt'] }]);
});

test('stats counts outcomes, causes, times and cost by agent, team and day, and outlasts gc', async () => {
  const w = world({ teams: { dev1: { agent: 'streaming' } }, gate: { max_failures: 1 } });
  await w.run(
    'a',
    byAttempt('kill -9 $$', stream.init() + WORK + stream.result('Done.', { total_cost_usd: 1.25 })),
    '--team',
    'dev1',
    '--check',
    'true',
  );
  await w.run('b', undefined, '--check', 'false');
  await w.heeler('ack', 'a');
  await w.heeler('gc', '--older-than', '0s');
  const streaming = {
    outcomes: { PASS: 1 },
    attempts: 2,
    causes: { process_gone: 1 },
    cost_usd: 1.25,
    mean_recover_ms: expect.any(Number),
    mean_ack_ms: expect.any(Number),
  };
  const stats = await w.json('stats');
  expect(stats).toMatchObject({
    total: { outcomes: { PASS: 1, escalated: 1 }, attempts: 3 },
    by_agent: [
      { name: 'scripted', cost_usd: null, mean_ack_ms: null },
      { name: 'streaming', ...streaming },
    ],
    by_team: [{ name: null }, { name: 'dev1', ...streaming }],
  });
  expect(stats.by_day.at(-1).name).toMatch(/^\d{4}-\d\d-\d\d$/);
});

test('a change is put down to each attempt that made one', async () => {
  const w = world();
  await w.run('t', byAttempt('touch same; echo 1 >v', 'echo 2 >v'), '--check', 'grep 2 v');
  const records = (await w.json('audit')).map(({ attempt_id, file }) => `${attempt_id} ${file}`);
  expect(records.sort()).toEqual(['t.1 same', 't.1 v', 't.2 v']);
});

test('stats counts a task that is merged later once, and no death for an agent that heeler stopped', async () => {
  const w = world();
  await w.add('t', `gate go; ${WORK}`, '--check', 'true');
  await expect.poll(() => w.lines('starts')).toHaveLength(1);
  await w.heeler('down', '--kill');
  w.open('go');
  await w.ended('t');
  expect((await w.heeler('merge', 't')).status).toBe(0);
  const { outcomes, causes, attempts } = (await w.json('stats')).total;
  expect([outcomes, causes, attempts]).toEqual([{ PASS: 1 }, {}, 2]);
});
