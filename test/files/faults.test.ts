import { expect, test } from 'vitest';
import { byAttempt, checks, stream, WORK, world } from '../support/fixtures.ts';
import { memoryOf } from '../support/memory.ts';
import * as services from '../support/services.ts';
import { causes } from '../support/world.ts';

// The faults of the shell scripts that heeler replaces. Faults 4, 5 and 8 are in agents/cokacdir.test.ts.

const files = { dir: 'memory' };

test('a notice that was sent is not thereby seen', async () => {
  const chat = await services.webhook();
  const w = world({ files, notify: [{ kind: 'webhook', url: chat.url }] });
  const memory = memoryOf(w);
  await w.heeler('up');
  memory.write({ 'events/task-1.1.done': '' });
  await expect.poll(() => memory.list()).toEqual(['task-1.1.done', 'task-1.1.done.notified']);
  memory.write({ 'events/task-1.2.done': '' });
  await expect.poll(() => memory.list()).toHaveLength(4);
  expect(await w.json('inbox')).toMatchObject([{ state: 'delivered' }, { state: 'delivered' }]);
  expect(memory.list('events/archive')).toEqual([]);

  memory.write({ 'events/task-1.1.done.clear': '' });
  await expect.poll(() => memory.list()).toEqual(['task-1.2.done', 'task-1.2.done.notified']);
  expect(memory.list('events/archive')).toEqual(['task-1.1.done.clear']);
  expect(await w.json('inbox')).toMatchObject([{ id: 'n-2' }]);
  const steps = memory.read('logs/done-protocol.log').match(/(?<=^\[\d{4}.*Z\] .*n-1 \(done\) ).*/gm);
  expect(steps).toEqual(['written', 'delivered', 'acknowledged']);
});

test('a completion stays open while later attempts escalate and are fixed', async () => {
  const w = world({ files });
  const memory = memoryOf(w);
  const kinds = async () => (await w.json('inbox', '--all')).map(({ kind, state }) => `${kind} ${state}`).sort();
  for (const [count, file] of ['t.1.done', 't.2.escalate', 't.3.done'].entries()) {
    memory.write({ [`events/${file}`]: '' });
    await expect.poll(kinds).toHaveLength(count + 1);
  }
  expect(await kinds()).toEqual(['done pending', 'done pending', 'escalated closed']);
  await expect.poll(() => memory.list()).toEqual(['t.1.done', 't.3.done']);
});

test('one completion is found once, however often it is touched and the daemon restarts', async () => {
  const chat = await services.webhook();
  const w = world({ files, notify: [{ kind: 'webhook', url: chat.url }] });
  const memory = memoryOf(w);
  memory.write({ 'events/task-2.done': 'first' });
  await w.heeler('up');
  await expect.poll(() => memory.has('events/task-2.done.notified')).toBe(true);
  const notified = memory.read('events/task-2.done.notified');
  for (const _ of [1, 2]) {
    memory.write({ 'events/task-2.done': 'again' });
    await w.killDaemon();
    await w.heeler('up');
  }
  expect(memory.read('events/task-2.done.notified')).toBe(notified);
  await w.heeler('ack', 'task-2');
  await expect.poll(() => memory.list()).toEqual([]);
  expect(await w.json('inbox', '--all')).toHaveLength(1);
  // A repeat would have been sent before this one.
  memory.write({ 'events/task-3.done': '' });
  await expect.poll(() => chat.accepted.at(-1).raw).toContain('task-3');
  expect(chat.accepted).toHaveLength(2);
});

test('after the reminders somebody else is told, and the digests go on', async () => {
  const [chat, phone] = [await services.webhook(), await services.webhook()];
  const w = world({
    files,
    notices: { remind_after: '300ms', max_reminders: 3, digest_every: '500ms' },
    notify: [
      { kind: 'webhook', url: chat.url },
      { kind: 'webhook', url: phone.url, escalation: true },
    ],
  });
  const memory = memoryOf(w);
  memory.write({ 'events/task-3.done': '' });
  await w.heeler('up');
  const occasions = (service) => service.accepted.map(({ body }) => body.occasion);
  await expect.poll(() => occasions(phone).slice(0, 2)).toEqual(['escalation', 'digest']);
  expect(occasions(chat).slice(0, 2)).toEqual(['new', 'reminder']);
  expect(memory.has('events/task-3.done')).toBe(true);
  expect(memory.read('logs/done-protocol.log')).toContain('n-1 (done) sent again');
});

test('faults 6 and 7: attempts are numbered from the last one, and each death has its line, once', async () => {
  const w = world({
    files,
    watchdog: { stall_after: '1s', backoff: '10ms' },
    gate: { checks: checks('test ! -e bad') },
  });
  const memory = memoryOf(w);
  memory.write({ 'task-timers.json': '\ufeff{"tasks": {"task-0.1": {"status": "완료"}}, "other": 1}\r\n' });
  memory.write({ 'reports/task-6.10.md': 'Half way.\n' });
  const script = `case $HEELER_ATTEMPT in 9) kill -9 $$;; 10) touch bad;; 11) echo hi; sleep 60;; *) rm bad; ${WORK};; esac`;
  w.script('task-6', script);
  await w.json('add', 'x', '--id', 'task-6.9');
  expect(causes(await w.ended('task-6'))).toEqual(['process_gone', null, 'heartbeat_stale', null]);
  await expect.poll(() => memory.has('events/task-6.12.done')).toBe(true);
  await w.killDaemon();
  await w.heeler('ack', 'task-6');
  await expect.poll(() => memory.has('events/task-6.12.done')).toBe(false);

  expect(memory.read('events/task-6.12.retry_count')).toBe('1\n');
  expect(memory.read('reports/task-6.10.md')).toMatch(/^Half way.\n\n## Session statistics\n- Tool calls in all: 4\n/);
  expect(memory.list('tasks')).toEqual(['task-6.10.md', 'task-6.11.md', 'task-6.12.md', 'task-6.9.md']);
  expect(memory.read('tasks/task-6.11.md')).toBe(`${w.read('task-6.11.prompt').trimEnd()}\n`);
  const timestamp = expect.stringMatching(/^\d{4}-\d\d-\d\dT/);
  expect(memory.records('logs/watchdog-deaths.jsonl')).toMatchObject([
    { task_id: 'task-6.9', team: null, reason: 'process_gone', timestamp, heartbeat_age_s: 0 },
    {
      task_id: 'task-6.11',
      reason: expect.stringMatching(/^heartbeat_stale_[12]s$/),
      heartbeat_age_s: expect.any(Number),
    },
  ]);
  expect(memory.json('task-timers.json')).toMatchObject({
    other: 1,
    tasks: {
      'task-0.1': { status: '완료' },
      'task-6.9': { status: 'died', start_time: timestamp, end_time: timestamp },
      'task-6.10': { status: 'failed' },
      'task-6.12': { status: 'completed' },
    },
  });
});

test('the third failure is the last, whatever the attempts are called', async () => {
  const w = world({ files, teams: { dev1: { checks: ['echo 깨짐; false'] } } });
  const memory = memoryOf(w);
  await w.heeler('up');
  for (const number of [1, 2, 3]) {
    memory.write({ [`events/task-9.${number}.done`]: '{"team_id": "dev1-team"}' });
    await expect
      .poll(() => memory.json(`events/task-9.${number}.escalate`))
      .toMatchObject({
        reason: number < 3 ? 'cannot_dispatch' : 'max_failures',
        unresolved: [{ output: expect.stringContaining('깨짐') }],
      });
    expect(memory.read(`events/task-9.${number}.retry_count`)).toBe(`${number}\n`);
    expect(memory.read(`events/task-9.${number}.failed`)).toContain('깨짐');
  }
  memory.write({ 'events/task-9.4.done': '{"team_id": "dev1-team"}' });
  await expect.poll(() => memory.list('events/archive')).toEqual(['task-9.4.done']);
  expect(memory.list().filter((name) => /done|escalate/.test(name))).toEqual(['task-9.3.escalate']);
  expect(await w.show('task-9')).toMatchObject({ state: 'escalated', retry_count: 3 });
  expect(await w.json('inbox')).toHaveLength(1);
  expect((await w.json('inbox', '--all'))[0].text).toMatch(
    /no prompt in \S+task-9\.1\.md, and teams\.dev1\.agent is not set/,
  );
});

test("the scripts' count of a task's failures goes on under heeler", async () => {
  const w = world({ files, teams: { bad: { checks: ['false'] }, good: { checks: ['true'] } } });
  const memory = memoryOf(w);
  const cases = { two: ['\ufeff2\r\n', 'bad'], many: ['50', 'bad'], junk: ['-1', 'bad'], fixed: ['50', 'good'] };
  for (const [id, [count, team]] of Object.entries(cases))
    memory.write({ [`events/${id}.1.retry_count`]: count, [`events/${id}.2.done`]: JSON.stringify({ team }) });
  await expect.poll(() => w.json('inbox')).toHaveLength(4);
  expect((await w.json('ls')).map(({ id, reason, retry_count }) => [id, reason, retry_count]).sort()).toEqual([
    ['fixed', null, 2],
    ['junk', 'cannot_dispatch', 1],
    ['many', 'max_failures', 3],
    ['two', 'max_failures', 3],
  ]);
});

test('a task that heeler dispatches is sent back twice, and then escalates with its report', async () => {
  const w = world({ files: { ...files, language: 'ko' }, gate: { checks: checks('test ! -e t.txt') } });
  const memory = memoryOf(w);
  const claim = `echo "claim $HEELER_ATTEMPT" >${memory.dir}/events/t.done`;
  const task = await w.run('t', byAttempt(`${WORK}${claim}`));
  expect([task.reason, task.retry_count, w.lines('starts')]).toEqual(['max_failures', 3, ['t.1', 't.2', 't.3']]);
  await expect.poll(() => memory.list()).toEqual(['t.escalate', 't.failed', 't.retry_count']);
  expect(memory.read('retrospectives/t.md')).toMatch(/\n## 미해결 이슈\n- test failed\n.*\n- max_failures: /s);

  w.script('t', 'rm t.txt; touch u.txt');
  await w.heeler('retry', 't');
  await expect.poll(() => memory.list()).toEqual(['t.done', 't.retry_count']);
  expect(memory.read('events/t.retry_count')).toBe('0\n');
});

test('an edit whose output says "error" has not failed, and the report gets its statistics once', async () => {
  const w = world({ files: { ...files, language: 'ko' }, agent: 'streaming' });
  const memory = memoryOf(w);
  const report = '\ufeff# 보고서\r\n상황: 끝';
  const older = '{"ts":"2020-01-01","tool":"Edit"}';
  memory.write({ 'reports/task-12.1.md': report, 'logs/audit-trail.jsonl': older });
  const use = (id: string, tool: string, input: object) =>
    stream.call(id, tool, input) + stream.returned(id, `error ${id}: renamed the Error class, which failed`);
  const calls = [
    use('w', 'Write', { file_path: `${memory.dir}/reports/task-12.1.md` }),
    ...['a', 'b', 'c'].map((id) => use(id, 'Edit', { file_path: 'src/queue.ts', id })),
    ...['npm test', 'git commit -m x'].map((command) => use(command, 'Bash', { command })),
  ];
  w.script('task-12', stream.init() + calls.join('') + WORK + stream.result());
  await w.json('add', 'x', '--id', 'task-12.1');
  expect((await w.ended('task-12')).attempts).toMatchObject([{ failed_edit_warnings: 0 }]);
  await expect.poll(() => memory.has('events/task-12.1.done')).toBe(true);
  await w.killDaemon();
  await w.heeler('ack', 'task-12');
  await expect.poll(() => memory.list()).toEqual([]);

  const added = `

## 세션 통계
- 총 도구 호출: 7회

### 수정 파일 목록
- src/queue.ts: 3회 (Edit)
- bash_cmd: 2회 (Bash)
- reports/task-12.1.md: 1회 (Write)
- tasks/task-12.1.md: 1회 (dispatch)

### 도구 사용 현황
- Edit: 3회
- Bash: 2회
- Write: 1회
- dispatch: 1회
`;
  expect(memory.read('reports/task-12.1.md')).toBe(report + added.replaceAll('\n', '\r\n'));
  expect(memory.list('retrospectives')).toEqual([]);
  const [first, ...records] = memory.records('logs/audit-trail.jsonl');
  expect(JSON.stringify(first)).toBe(older);
  expect(records).toMatchObject(Array(6).fill({ task_id: 'task-12.1', schema_version: 2, outcome: 'ok' }));
});
