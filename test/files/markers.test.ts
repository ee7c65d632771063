import { appendFileSync, closeSync, mkdirSync, openSync, rmSync, utimesSync, writeFileSync, writeSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { expect, test } from 'vitest';
import { readContent } from '../../src/integrations/markers/inputs/content.ts';
import { byAttempt, checks, stream, WORK, world } from '../support/fixtures.ts';
import { longTest } from '../support/long.ts';
import { memoryOf } from '../support/memory.ts';
import * as services from '../support/services.ts';

const files = { dir: 'memory' };

async function started(settings = {}) {
  const w = world({ files, ...settings });
  await w.heeler('up');
  return { w, memory: memoryOf(w) };
}

const told = (service) => service.accepted.flatMap(({ body }) => body.notices.map(({ task_id }) => task_id));

test('a marker counts however it was saved', async () => {
  const { w, memory } = await started({ teams: { 'dev1-team': { checks: ['true'] } } });
  const json = '{\r\n  "team": "dev1-team",\r\n  "summary": "로그인 수정"\r\n}\r\n';
  const saved = {
    'bom.done': `\ufeff${json}`,
    'wide.done': Buffer.from(`\ufeff${json}`, 'utf16le'),
    'UPPER.DONE': json,
    '작업 1.done': json,
    'pasted.done': '{"team": "dev1-team", "summary": "a "b"",}',
    'text.done': '\r\n완료\r\n둘째 줄\r\n',
    'empty.done': '',
    'binary.done': Buffer.from([0, 0xbf, 0xcf, 0x41]),
    'secret.done': 'key sk-ant-abcdefghijklmnopqrstuvwx',
    '._finder.done': '',
    'draft.done.swp': '',
  };
  for (const [name, bytes] of Object.entries(saved)) writeFileSync(join(memory.dir, 'events', name), bytes);
  mkdirSync(join(memory.dir, 'events/folder.done'));
  await expect.poll(() => w.json('inbox')).toHaveLength(9);
  const tasks = (await w.json('ls')).map(({ id, overall, team, summary }) => [id, overall, team, summary]);
  expect(tasks.sort()).toEqual([
    ['UPPER', 'PASS', 'dev1-team', '로그인 수정'],
    ['binary', 'UNCHECKED', null, expect.stringContaining('A')],
    ['bom', 'PASS', 'dev1-team', '로그인 수정'],
    ['empty', 'UNCHECKED', null, ''],
    [expect.stringMatching(/^marker-/), 'PASS', 'dev1-team', '로그인 수정'],
    ['pasted', 'PASS', 'dev1-team', saved['pasted.done']],
    ['secret', 'UNCHECKED', null, 'key [masked]'],
    ['text', 'UNCHECKED', null, '완료\n둘째 줄'],
    ['wide', 'PASS', 'dev1-team', '로그인 수정'],
  ]);
  memory.write({ 'events/작업 1.done.clear': '', 'events/upper.done.CLEAR': '', 'events/nothing.done.clear': '' });
  await expect.poll(() => memory.list('events/archive')).toHaveLength(3);
  expect(await w.json('inbox')).toHaveLength(7);
  expect(memory.list().join()).not.toMatch(/작업|upper/i);
});

test('a marker that is half written is taken once it is whole', async () => {
  const { w, memory } = await started({ teams: { dev1: { checks: ['true'] } } });
  memory.write({ 'events/cut.done': '{"summary": "반", "te' });
  const descriptor = openSync(join(memory.dir, 'events/open.done'), 'w');
  await sleep(process.platform === 'linux' ? 500 : 0);
  writeSync(descriptor, '{"team": "dev1"}');
  closeSync(descriptor);
  await sleep(200);
  appendFileSync(join(memory.dir, 'events/cut.done'), 'am": "dev1"}');
  await expect.poll(async () => (await w.json('ls')).map(({ overall }) => overall)).toEqual(['PASS', 'PASS']);
  expect(await w.json('inbox')).toHaveLength(2);
});

longTest('two thousand markers, some made while the daemon is down or dying, are each handled once', async () => {
  const { w, memory } = await started();
  const ids = Array.from({ length: 2_000 }, (_, n) => `task-${n}`);
  const mark = (some: string[], kind: string) =>
    memory.write(Object.fromEntries(some.map((id) => [`events/${id}.${kind}`, ''])));
  await w.heeler('down');
  mark(ids.slice(0, 1_000), 'done');
  await w.heeler('up');
  mark(ids.slice(1_000), 'done');
  await w.killDaemon();
  await expect.poll(async () => (await w.json('status')).open_notices, { interval: 300 }).toBe(2_000);
  expect((await w.json('inbox')).map(({ task_id }) => task_id).sort()).toEqual(ids.toSorted());

  mark(ids, 'done.clear');
  await w.killDaemon();
  await w.heeler('up');
  await expect.poll(() => memory.list().length, { interval: 300 }).toBe(0);
  expect(memory.list('events/archive')).toHaveLength(2_000);
  expect((await w.json('stats')).total.outcomes).toEqual({ UNCHECKED: 2_000 });
  expect(await w.json('inbox')).toEqual([]);
});

test('a first start on years of old files loses none, and sends one notice for them all', async () => {
  const chat = await services.webhook();
  const w = world({
    files,
    notify: [{ kind: 'webhook', url: chat.url }],
    teams: { dev1: { checks: ['touch "$OUT/checked"; echo ran >"$OUT/checked"'] } },
  });
  const memory = memoryOf(w);
  const old: Record<string, string> = { 'events/stuck.3.escalate': 'Nobody came.', 'events/gone.failed': 'kept' };
  for (let n = 0; n < 300; n++) {
    old[`events/unseen-${n}.1.done`] = '{"team": "dev1"}';
    for (const kind of ['done', 'done.notified', 'done.clear']) old[`events/seen-${n}.${kind}`] = kind;
  }
  Object.assign(old, { 'events/unseen-0.2.done': '', 'reports/unseen-1.1.md': 'As it was.' });
  memory.write(old);
  for (const path of Object.keys(old)) utimesSync(join(memory.dir, path), 1_600_000_000, 1_600_000_000);
  memory.write({ 'events/today.done': '' });
  await w.heeler('up');

  await expect.poll(() => told(chat)).toEqual(['today', null]);
  expect(chat.accepted.at(-1)?.body.notices.at(-1).text).toContain('302 old markers');
  await w.killDaemon();
  expect(await w.json('inbox')).toHaveLength(304);
  expect(await w.show('unseen-7')).toMatchObject({ state: 'done', overall: 'UNCHECKED', team: 'dev1' });
  expect(await w.show('stuck')).toMatchObject({ state: 'escalated', detail: expect.stringContaining('Nobody came') });
  expect(memory.list('events/archive')).toHaveLength(600);
  expect([memory.read('reports/unseen-1.1.md'), w.read('checked')]).toEqual(['As it was.', '']);

  await w.heeler('ack', '--done');
  await expect.poll(() => memory.list()).toEqual(['gone.failed', 'stuck.3.escalate']);
  expect(told(chat)).toHaveLength(2);
});

test("another dispatcher's task is checked where its team works, and sent back with its prompt", async () => {
  const w = world();
  const team = { agent: 'scripted', dir: w.repo, checks: ['test -e task-5.txt'] };
  w.configure({ files, teams: { 'dev1-team': team, 'dev2-team': { dir: '/nowhere' } } });
  const memory = memoryOf(w);
  const timer = { team_id: 'dev1-team', description: 'theirs', status: 'running', start_time: '2026-01-01T00:00:00' };
  memory.write({
    'tasks/task-5.1.md': '\ufeff파일을 만드세요\r\n',
    'task-timers.json': JSON.stringify({ 'task-5.1': timer }),
  });
  await w.heeler('up');
  memory.write({ 'events/task-5.1.done': '', 'events/lost.done': '{"team": "dev2"}' });
  await expect.poll(() => memory.json('events/task-5.2.done')).toMatchObject({ overall: 'PASS', retry_count: 1 });
  expect(w.read('task-5.2.prompt')).toMatch(/^파일을 만드세요\n.*test -e task-5.txt/s);
  expect(memory.list().filter((name) => name.startsWith('task-5.1'))).toEqual([
    'task-5.1.failed',
    'task-5.1.retry_count',
  ]);
  expect(memory.json('task-timers.json')['task-5.1']).toMatchObject({ ...timer, status: 'failed' });
  expect(await w.show('lost')).toMatchObject({
    reason: 'check_cannot_run',
    team: 'dev2-team',
    detail: expect.stringMatching(/^Its work could not be checked: .*nowhere/),
  });
});

test("a marker that is spared its team's checks by a slip says why", async () => {
  const { w, memory } = await started({ teams: { 'dev1-team': { checks: ['false'] } } });
  memory.write({ 'events/typo.done': '{"team": "dve1-team"}', 'events/bare.1 .done': '' });
  await expect.poll(() => w.json('inbox')).toHaveLength(2);
  const texts = Object.fromEntries((await w.json('inbox')).map(({ task_id, text }) => [task_id, text]));
  expect(texts).toEqual({
    typo: expect.stringContaining('no checks for a team "dve1-team"'),
    bare: expect.stringContaining('neither its marker nor task-timers.json names a team'),
  });
});

test.each([
  ['UTF-8 that breaks off', Buffer.from('완료').subarray(0, 5), true],
  ['whole UTF-8', Buffer.from('완료\ufffd'), false],
  ['CP949', Buffer.from('bfcfb7e1', 'hex'), false],
])('a marker in %s is waited for only if more may come', (_, bytes, isCutShort) => {
  const path = join(world().out, 'a.done');
  writeFileSync(path, bytes);
  expect(readContent(path, bytes.length)).toMatchObject({ isCutShort });
});

test('a running worker claims or escalates by marker, and an earlier attempt cannot speak for it', async () => {
  const { w, memory } = await started();
  const events = join(memory.dir, 'events');
  const untilTaken = (name: string) =>
    `until grep -qs '${name} is taken' ${memory.dir}/logs/done-protocol.log; do sleep 0.05; done; exit 1`;
  await w.add('asks', `echo '{"reason": "어느 쪽?"}' >${events}/asks.escalate; ${untilTaken('asks.escalate')}`);
  await w.add(
    't',
    byAttempt(
      'exit 1',
      `${WORK} touch ${events}/t.1.done; gate go; echo Mine. >${events}/t.2.done; ${untilTaken('t.2.done')}`,
    ),
  );
  await expect.poll(() => memory.list('events/archive')).toEqual(['t.1.done']);
  expect(await w.show('t')).toMatchObject({ state: 'running' });
  w.open('go');
  expect(await w.ended('t')).toMatchObject({ state: 'done', summary: 'Mine.' });
  expect(await w.ended('asks')).toMatchObject({ reason: 'blocked', detail: 'The agent asks: 어느 쪽?' });

  memory.write({ 'events/asks.done.clear': '', 'events/t.1.done.clear': '' });
  await expect.poll(() => w.json('inbox')).toEqual([]);
  await expect.poll(() => memory.list()).toEqual(['asks.escalate']);
});

test('an acknowledgement that comes before the verdict covers a pass, and never a failure', async () => {
  const teams = { good: { checks: ['sleep 0.3'] }, bad: { checks: ['sleep 0.3; false'] } };
  const { w, memory } = await started({ teams });
  for (const team of Object.keys(teams))
    memory.write({ [`events/${team}.done`]: JSON.stringify({ team }), [`events/${team}.done.clear`]: '' });
  await expect.poll(() => memory.list()).toEqual(['bad.escalate', 'bad.failed', 'bad.retry_count']);
  expect(await w.json('inbox')).toMatchObject([{ task_id: 'bad' }]);
  expect(await w.show('good')).toMatchObject({ overall: 'PASS' });
  expect(await w.json('accept', 'bad')).toMatchObject({ overall: 'ACCEPTED' });
  await expect.poll(() => memory.list()).toEqual(['bad.done', 'bad.retry_count']);
});

test("an attached agent's marker is its claim", async () => {
  const { w, memory } = await started({ gate: { checks: checks('test -e a.txt') } });
  const payload = { session_id: 's', cwd: w.repo, hook_event_name: 'UserPromptSubmit', prompt: '작업 ID: task-4.1' };
  await w.start(['hook'], { input: JSON.stringify(payload) }).outcome;
  w.write({ 'b.txt': '' });
  memory.write({ 'events/task-4.1.done': '' });
  await expect.poll(() => memory.json('events/task-4.1.escalate')).toMatchObject({ reason: 'cannot_dispatch' });
  w.write({ 'a.txt': '' });
  memory.write({ 'events/task-4.1.done': '' });
  await expect.poll(() => w.show('task-4')).toMatchObject({ overall: 'PASS', retry_count: 1 });
  expect(await w.json('inbox')).toMatchObject([{ kind: 'done' }]);
});

test('.done.merging is there while the work is being merged', async () => {
  const { w, memory } = await started({ gate: { checks: checks('true') } });
  w.write({ 'README.md': 'an edit that is in the way' });
  await w.add('t', 'echo new >README.md', '--merge');
  await expect.poll(() => memory.list()).toEqual(['t.done.merging']);
  w.git('checkout', 'README.md');
  await expect.poll(() => memory.list()).toEqual(['t.done']);
});

test("heeler's own files inside a shared workspace do not pass for a task's work", async () => {
  const w = world();
  w.configure({ files: { dir: join(w.repo, 'memory') }, workspace: 'shared', gate: { max_failures: 1 } });
  const task = await w.run('t', 'while [ ! -e memory/task-timers.json ]; do sleep 0.05; done');
  expect(task).toMatchObject({ state: 'escalated', checks: [{ name: 'changes' }] });
});

test('it is turned on without a restart, and outlasts a broken timers file and a deleted directory', async () => {
  const w = world();
  const memory = memoryOf(w);
  await w.heeler('up');
  memory.write({ 'task-timers.json': '{"half', 'events/a.done': '' });
  w.configure({ files });
  await expect.poll(() => w.json('inbox')).toHaveLength(1);
  await expect.poll(async () => (await w.json('status')).warnings.join()).toContain('task-timers.json is not a JSON');
  expect(memory.read('task-timers.json')).toBe('{"half');

  rmSync(memory.dir, { recursive: true, maxRetries: 5 });
  memory.write({ 'events/b.done': '' });
  await expect.poll(() => Object.keys(memory.json('task-timers.json') ?? {}).sort()).toEqual(['a', 'b']);
});

test('work that heeler did not watch has no known agent or cost', async () => {
  const { w, memory } = await started({ agent: 'streaming' });
  await w.run('priced', WORK + stream.init() + stream.result('Done.', { total_cost_usd: 0.5 }));
  memory.write({ 'events/outside.done': '' });
  await expect.poll(() => w.json('inbox')).toHaveLength(2);
  expect(await w.show('outside')).toMatchObject({ working_agent: 'unknown' });
  expect(await w.json('stats')).toMatchObject({
    total: { cost_usd: null, known_cost_usd: 0.5 },
    by_agent: [
      { name: 'streaming', cost_usd: 0.5 },
      { name: 'unknown', outcomes: { UNCHECKED: 1 } },
    ],
  });
});

test('a notice goes out only once the report has its statistics', async () => {
  const w = world();
  const [report, seen] = [join(w.home, 'memory/reports/t.md'), join(w.out, 'seen')];
  w.configure({ files, notify: [{ kind: 'command', command: ['/bin/cp', report, seen] }] });
  memoryOf(w).write({ 'reports/t.md': 'My report.\n' });
  await w.add('t');
  await expect.poll(() => w.read('seen')).toContain('My report.');
  expect(w.read('seen')).toContain('## Session statistics');
});
