import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { cokacdir, KEYS } from '../support/cokacdir.ts';
import { checks, stream, WORK, withModel, world } from '../support/fixtures.ts';
import { memoryOf } from '../support/memory.ts';
import { bash, type Step, write } from '../support/mock-model.ts';
import { causes, isAlive, kill } from '../support/world.ts';

const TEAM = ['--team', 'dev1-team'];

function teams(settings = {}, options = {}) {
  const w = world({
    env_file: 'keys.env',
    agents: { bots: { kind: 'cokacdir', chat_id: 42 } },
    teams: { 'dev1-team': { agent: 'bots' }, 'dev2-team': { agent: 'bots' } },
    files: { dir: 'memory' },
    ...settings,
  });
  const lines = Object.entries(KEYS).map(([name, key]) => `${name}=${key}\n`);
  w.write({ 'keys.env': lines.join('') }, w.home);
  return { w, server: cokacdir(w, options), memory: memoryOf(w) };
}

/** A model that reads the file that its prompt names, and then takes the steps of that attempt. */
async function withWorker(w, ...attempts: Step[][]) {
  await w.heeler('install', 'claude');
  return withModel(w, (request) => {
    const [, number, file] = /Task ID: [\w-]+\.(\d+)\\nheeler has a task for you\. Read (\S+) and/.exec(request) ?? [];
    const steps = [
      { tool: 'Read', input: { file_path: file } },
      ...attempts[Number(number) - 1],
      { text: 'Finished.' },
    ];
    return steps[request.match(/"type":"tool_result"/g)?.length ?? 0];
  });
}

test('a task goes through the scheduler, fails the gate, is dispatched again and passes', async () => {
  const { w, server, memory } = teams({ gate: { checks: checks('env >"$OUT/env"; grep right a.txt') } });
  const claim = bash(`touch ${memory.dir}/events/task-7.1.done`);
  const model = await withWorker(w, [write('a.txt', 'wrong'), claim], [bash('echo right >a.txt')]);
  const prompt = `Write a.txt. ${'길게 설명합니다. '.repeat(600)}`.replaceAll('. ', '.\n');
  await w.start(['add', prompt, '--id', 'task-7.1', ...TEAM], { env: { ...KEYS, COKACDIR_KEY_DEV8: 'not-for-tasks' } })
    .outcome;
  const task = await w.ended('task-7');

  expect(task).toMatchObject({ state: 'done', overall: 'PASS', retry_count: 1, branch: null, summary: 'Finished.' });
  expect(causes(task)).toEqual([null, null]);
  expect(server.runs.map(({ prompt, key }) => [prompt.split('\n')[0], prompt.length < 400, key])).toEqual([
    ['Task ID: task-7.1', true, KEYS.COKACDIR_KEY_DEV1],
    ['Task ID: task-7.2', true, KEYS.COKACDIR_KEY_DEV1],
  ]);
  expect(model.requests[1]).toContain('길게 설명합니다');
  expect(model.requests.at(-1)).toContain('The work was checked and did not pass');
  expect(await w.json('audit', 'task-7.1')).toMatchObject([{ tool: 'Write', file: 'a.txt', team: 'dev1-team' }]);
  await expect
    .poll(() => memory.list())
    .toEqual(['task-7.1.failed', 'task-7.1.retry_count', 'task-7.2.done', 'task-7.2.retry_count']);
  expect(w.read('env')).toContain('HEELER_TASK_ID');
  expect(w.read('env') + JSON.stringify(server.calls())).not.toMatch(/COKACDIR_KEY|1111aaaa/);
});

test('a stalled run and all that it started are gone before the next is scheduled', async () => {
  const { w, server, memory } = teams({ watchdog: { stall_after: '4s', tool_timeout: '20s' } });
  const detach = bash('setsid sleep 600 >/dev/null 2>&1 & echo $! >"$OUT/orphan"; echo $CLAUDE_PID >"$OUT/agent"');
  const look = bash(
    'for p in $(cat "$OUT/orphan" "$OUT/agent"); do ps -o stat= -p $p | grep -v Z; done >left.txt; true',
  );
  await withWorker(w, [detach, { stall: 'headers' }], [look, bash('cp left.txt "$OUT/left"; echo seen >>"$OUT/left"')]);
  const task = await w.run('t', undefined, ...TEAM);

  expect([task.state, ...causes(task)]).toEqual(['done', 'heartbeat_stale', null]);
  expect(Number(w.read('agent'))).toBe(server.runs[0].pid);
  expect(w.lines('left')).toEqual(['seen']);
  expect(server.calls().flat()).not.toContain('--message');
  expect(memory.records('logs/watchdog-deaths.jsonl')).toMatchObject([
    { team: 'dev1-team', reason: expect.stringMatching(/^heartbeat_stale_[45]s$/) },
  ]);
});

test('a run that is killed is replaced, and one that ends while the daemon is down goes to the gate', async () => {
  const { w, server } = teams();
  const wait = bash(
    'touch a.txt "$OUT/in-$CLAUDE_PID"; while [ ! -e "$OUT/go" ]; do sleep 0.1; done; echo . >"$OUT/x"',
  );
  const model = await withWorker(w, [wait], [wait]);
  await w.add('t', undefined, ...TEAM);
  await expect.poll(() => model.requests.length).toBe(2);
  kill(server.runs[0].pid);
  await expect.poll(() => model.requests.length).toBe(4);
  await w.heeler('down');
  w.open('go');
  await expect.poll(() => server.runs[1].hasEnded).toBe(true);
  // Only its hooks can tell now.
  rmSync(join(server.root, 'schedule_history'), { recursive: true });
  const task = await w.ended('t');
  expect([task.state, task.summary, ...causes(task)]).toEqual(['done', 'Finished.', 'process_gone', null]);
  expect(server.runs).toHaveLength(2);
});

test("a failed login pauses the agent, and a cancelled task's run is turned away if it starts after all", async () => {
  const { w, server } = teams();
  await w.heeler('install', 'claude');
  const model = await withModel(w, [{ status: 401, type: 'authentication_error', message: 'invalid x-api-key' }]);
  await w.add('t', undefined, ...TEAM);
  await expect.poll(async () => (await w.agentStatus('bots')).paused).toBe('auth');
  server.isUp = false;
  await w.heeler('resume');
  await expect.poll(() => server.waiting()).toHaveLength(1);
  const [entry] = server.waiting();
  expect(await w.json('cancel', 't')).toMatchObject({ state: 'cancelled' });
  expect(server.waiting()).toEqual([]);

  const asked = model.requests.length;
  server.start(entry);
  await expect.poll(() => server.runs.at(-1)?.hasEnded).toBe(true);
  expect(model.requests).toHaveLength(asked);
});

test('a schedule that waits is told of once and is not stalled, and a run with no hooks is known by its history', async () => {
  const { w, server } = teams({ watchdog: { grace: '1s', stall_after: '100ms' } });
  Object.assign(server, { isUp: false, agent: ['sh', '-c', 'echo All done.; touch a.txt'] });
  await w.add('t', undefined, ...TEAM);
  const blocked = {
    kind: 'blocked',
    task_id: 't',
    text: expect.stringMatching(/t\.1 has not started.*server is down/),
  };
  await expect.poll(() => w.json('inbox')).toMatchObject([blocked]);
  await w.killDaemon();
  expect(await w.show('t')).toMatchObject({ state: 'running', attempts: [{ cause: null }] });
  server.isUp = true;
  expect(await w.ended('t')).toMatchObject({ state: 'done', summary: 'All done.\n', attempts: [{ cause: null }] });
  expect(await w.json('inbox', '--all')).toMatchObject([{ ...blocked, state: 'closed' }, { kind: 'done' }]);
  await w.run('priced', WORK + stream.init() + stream.result('Done.', { total_cost_usd: 0.5 }), '--agent', 'streaming');
  expect((await w.json('stats')).total).toMatchObject({ cost_usd: null, known_cost_usd: 0.5 });
});

test.each(['0.4.92', '0.8.9'])(
  'on %s, a lost run escalates as no_schedule_id, and is not sent again',
  async (version) => {
    const { w, server, memory } = teams({ watchdog: { grace: '600ms' } }, { version });
    server.isOffline = true;
    const task = await w.run('t', undefined, ...TEAM);
    expect([task.state, task.reason, ...causes(task)]).toEqual(['escalated', 'no_schedule_id', 'no_schedule_id']);
    const registrations = server.calls().filter(([command]) => command === '--cron');
    expect(registrations.map((args) => args.includes('--key-stdin'))).toEqual([version === '0.8.9']);

    // It was alive after all.
    await expect.poll(() => memory.list()).toEqual(['t.escalate']);
    w.write({ 'a.txt': 'late' });
    memory.write({ 'events/t.done': 'Late, but done.' });
    await expect.poll(() => w.json('inbox')).toMatchObject([{ kind: 'done', text: expect.stringContaining('Late') }]);
    await expect.poll(() => memory.list()).toEqual(['t.done']);
  },
);

test('a schedule that no bot picks up is removed at the timeout', async () => {
  const { w, server } = teams({ watchdog: { grace: '400ms' }, timeout: '1s' }, { keys: [] });
  expect(await w.run('t', undefined, ...TEAM)).toMatchObject({
    reason: 'timeout',
    detail: expect.stringContaining('the key is wrong'),
  });
  expect(server.waiting()).toEqual([]);
  expect(await w.json('inbox')).toMatchObject([{ kind: 'escalated' }]);
});

test('a wrong key is fixed as the notice says, and the notice of a wait closes once the run is at work', async () => {
  const { w, server } = teams({ watchdog: { grace: '400ms' } });
  await withWorker(w, [], [{ stall: 'headers' }]);
  w.write({ 'keys.env': 'COKACDIR_KEY_DEV1=0000000000000000' }, w.home);
  await w.add('t', undefined, ...TEAM);
  await expect.poll(() => w.json('inbox')).toMatchObject([{ kind: 'blocked' }]);
  w.write({ 'keys.env': `COKACDIR_KEY_DEV1=${KEYS.COKACDIR_KEY_DEV1}` }, w.home);
  server.isUp = false;
  await w.json('cancel', 't');
  await w.json('retry', 't');
  await expect.poll(() => w.json('inbox')).toMatchObject([{ text: expect.stringContaining('t.2 has not started') }]);
  // It is started before it leaves the list, so that a slow start is not taken for a lost run.
  const waiting = server.waiting();
  expect(waiting).toMatchObject([{ key: KEYS.COKACDIR_KEY_DEV1 }]);
  server.start(waiting[0]);
  await expect.poll(() => w.json('inbox')).toEqual([]);
  expect(await w.show('t')).toMatchObject({ state: 'running' });
});

test('a daemon that dies while it registers a run finds the schedule, and makes no second one', async () => {
  const { w, server } = teams({ watchdog: { grace: '2s' } });
  Object.assign(server, { isUp: false, agent: ['touch', 'a.txt'] });
  w.write({ slow: '' }, server.root);
  await w.add('t', undefined, ...TEAM);
  await expect.poll(() => server.waiting()).toHaveLength(1);
  const pid = await w.killDaemon();
  await expect.poll(() => isAlive(pid)).toBe(false);
  rmSync(join(server.root, 'slow'));
  await w.heeler('up');
  await expect.poll(() => server.calls().filter(([command]) => command === '--cron-list').length).toBeGreaterThan(1);
  server.isUp = true;
  expect(await w.ended('t')).toMatchObject({ state: 'done', attempts: [{ cause: null }] });
  expect(server.calls().filter(([command]) => command === '--cron')).toHaveLength(1);
});

test("one team's missing key stops that team alone, and no complaint shows a key", async () => {
  const { w, server } = teams({ watchdog: { grace: '2s' } }, { version: '0.4.92' });
  server.agent = ['sh', '-c', `touch a.txt ${w.home}/memory/events/good.done`];
  const findings = (await w.json('doctor')).filter(({ name }) => name.startsWith('team'));
  expect(findings.map(({ status }) => status)).toEqual(['ok', 'fail']);
  expect(findings[1].detail).toContain('COKACDIR_KEY_DEV2');
  expect(await w.run('bad', undefined, '--team', 'dev2-team')).toMatchObject({
    state: 'escalated',
    detail: expect.stringContaining('COKACDIR_KEY_DEV2 is set neither in keys.env'),
  });
  expect(await w.run('good', undefined, ...TEAM)).toMatchObject({ state: 'done' });

  // This version exits 0 with its complaint.
  w.write({ 'read-only': '' }, server.root);
  expect((await w.run('refused', undefined, ...TEAM)).detail).toContain('cannot write the schedule of [masked]');
  expect((await w.heeler('add', 'x', '--agent', 'bots')).stderr).toContain('give it a --team');
});

test("a key that a repository's team names is kept from its checks", async () => {
  const { w, server } = teams({ watchdog: { grace: '2s' } });
  server.agent = ['touch', 'a.txt'];
  w.write({ 'heeler.toml': '[teams.own]\nagent = "bots"\nkey_env = "OWN_BOT"\nchat_id = -7\n' });
  w.env.OWN_BOT = KEYS.COKACDIR_KEY_ANU;
  expect(await w.run('t', undefined, '--team', 'own', '--check', 'env >"$OUT/env"')).toMatchObject({ overall: 'PASS' });
  expect(server.runs[0].key).toBe(KEYS.COKACDIR_KEY_ANU);
  expect(w.read('env')).not.toContain('OWN_BOT');
});

test('the channel wakes the orchestrator, which is bound by no id that it is told, and acknowledges', async () => {
  const { w, server, memory } = teams({ notify: [{ kind: 'cokacdir', chat_id: 42 }] });
  await w.heeler('install', 'claude');
  const model = await withModel(w, [bash(`touch ${memory.dir}/events/t.done.clear`), { text: 'Seen.' }]);
  await w.run('t', `touch a.txt; echo 'Task ID: quoted-1'; yes 완료 | head -1000`);
  await expect.poll(() => w.json('inbox')).toEqual([]);
  expect(server.runs.map(({ key }) => key)).toEqual([KEYS.COKACDIR_KEY_ANU]);
  expect(model.requests[0]).toMatch(/\[n-1\] t done.*Task ID: quoted-1/);
  expect((await w.json('ls')).map(({ id }) => id)).toEqual(['t']);
});
