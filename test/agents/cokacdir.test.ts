import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { deathIn } from '../../src/integrations/cokacdir/history.ts';
import { KEYS, TEAM, teams, withWorker, workerTurn } from '../support/cokacdir.ts';
import { checks, stream, WORK, withModel } from '../support/fixtures.ts';
import { longTest } from '../support/long.ts';
import { bash, write } from '../support/mock-model.ts';
import { causes, isAlive, kill } from '../support/world.ts';

/** Without marker files, a run claims completion by ending. */
const NO_FILES = { files: {} };

test('a task goes through the scheduler, fails the gate, is dispatched again and passes', async () => {
  const { w, server, memory } = teams({ gate: { checks: checks('env >"$OUT/env"; grep right a.txt') } });
  const claim = bash(`touch ${memory.dir}/events/task-7.1.done`);
  const model = await withWorker(w, [write('a.txt', 'wrong'), claim], [bash('echo right >a.txt; heeler done')]);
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

longTest('a stalled run and all that it started are gone before the next is scheduled', async () => {
  const { w, server, memory } = teams({ watchdog: { stall_after: '4s', tool_timeout: '20s' } });
  const detach = bash('setsid sleep 600 >/dev/null 2>&1 & echo $! >"$OUT/orphan"; echo $CLAUDE_PID >"$OUT/agent"');
  const look = bash(
    'for p in $(cat "$OUT/orphan" "$OUT/agent"); do ps -o stat= -p $p | grep -v Z; done >left.txt; true',
  );
  await withWorker(
    w,
    [detach, { stall: 'headers' }],
    [look, bash('cp left.txt "$OUT/left"; echo seen >>"$OUT/left"; heeler done')],
  );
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
  const { w, server } = teams(NO_FILES);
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
  server.close();
  rmSync(join(server.root, 'schedule_history'), { recursive: true });
  const task = await w.ended('t');
  expect([task.state, task.summary, ...causes(task)]).toEqual(['done', 'Finished.', 'process_gone', null]);
  expect([server.runs.length, task.attempts[0].evidence]).toEqual([2, 'it was killed by a signal']);
});

longTest(
  "a failed login pauses the agent, and a cancelled task's run is turned away if it starts after all",
  async () => {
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
  },
);

test('a schedule that waits is told of once and is not stalled, and a run with no hooks is known by its history', async () => {
  const { w, server } = teams({ ...NO_FILES, watchdog: { grace: '1s', stall_after: '100ms' } });
  Object.assign(server, { isUp: false, settleMs: 0, agent: ['sh', '-c', 'echo All done.; touch a.txt'] });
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

test.each(['0.4.92', '0.8.13'])('on %s, a lost run is sent again, but not one that may be alive', async (version) => {
  const { w, server, memory } = teams({ watchdog: { grace: '1s' } }, { version });
  const registrations = () => server.calls().filter(([command]) => command === '--cron');
  // It has no hooks, and is known only by the file that cokacdir gave it.
  Object.assign(server, { isOffline: true, agent: ['sh', '-c', 'sleep 600; :', join(server.root, 'instructions')] });
  await w.add('t', undefined, ...TEAM);
  await expect.poll(() => server.calls().filter(([command]) => command === '--cron-history')).not.toEqual([]);
  server.isOffline = false;
  const task = await w.ended('t');
  expect([task.state, task.reason, ...causes(task)]).toEqual(['escalated', ...Array(3).fill('no_schedule_id')]);
  expect(task.attempts.map(({ recovery }) => recovery)).toEqual(['new attempt', 'escalated']);
  expect(registrations().map((args) => args.includes('--key-stdin'))).toEqual(Array(2).fill(version === '0.8.13'));

  await expect.poll(() => memory.list()).toEqual(['t.escalate']);
  w.write({ 'a.txt': 'late' });
  memory.write({ 'events/t.done': 'Late, but done.' });
  await expect.poll(() => w.json('inbox')).toMatchObject([{ kind: 'done', text: expect.stringContaining('Late') }]);
  await expect.poll(() => memory.list()).toEqual(['t.done']);
});

test('a schedule that no bot picks up is removed at the timeout', async () => {
  const { w, server } = teams({ watchdog: { grace: '400ms' }, timeout: '1s' }, { keys: [] });
  expect(await w.run('t', undefined, ...TEAM)).toMatchObject({
    reason: 'timeout',
    detail: expect.stringContaining('the key is wrong'),
  });
  expect(server.waiting()).toEqual([]);
  expect(await w.json('inbox')).toMatchObject([{ kind: 'escalated' }]);
});

longTest(
  'a wrong key is fixed as the notice says, and the notice of a wait closes once the run is at work',
  async () => {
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
  },
);

test('a daemon that dies while it registers a run finds the schedule, and makes no second one', async () => {
  const { w, server } = teams({ ...NO_FILES, watchdog: { grace: '2s' } });
  Object.assign(server, { isUp: false, settleMs: 0, agent: ['touch', 'a.txt'] });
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
  const { w, server } = teams({ ...NO_FILES, watchdog: { grace: '2s' } });
  Object.assign(server, { settleMs: 0, agent: ['touch', 'a.txt'] });
  w.write({ 'heeler.toml': '[teams.own]\nagent = "bots"\nkey_env = "OWN_BOT"\nchat_id = -7\n' });
  w.env.OWN_BOT = KEYS.COKACDIR_KEY_ANU;
  expect(await w.run('t', undefined, '--team', 'own', '--check', 'env >"$OUT/env"')).toMatchObject({ overall: 'PASS' });
  expect(server.runs[0].key).toBe(KEYS.COKACDIR_KEY_ANU);
  expect(w.read('env')).not.toContain('OWN_BOT');
});

test('a run that stops half way is reminded once, and then escalates with its words', async () => {
  const { w, memory } = teams();
  const model = await withWorker(w, [write('a.txt', 'half'), { text: '어느 DB를 쓸까요?' }, { text: 'I am waiting.' }]);
  expect(await w.run('t', undefined, ...TEAM, '--check', 'true')).toMatchObject({
    state: 'escalated',
    reason: 'blocked',
    detail: 'It stopped without a .done file. It said: 어느 DB를 쓸까요?\n\nI am waiting.',
  });
  expect(model.requests[1]).toContain(`create ${memory.dir}/events/t.done`);
  expect(model.requests.map((request) => request.includes('not claimed completion'))).toEqual([
    false,
    false,
    false,
    true,
  ]);
  expect(memory.list()).toEqual(['t.escalate']);
});

test('a death has its true cause, from a hook or from the late history, and inline mode is not called fresh', async () => {
  const { w, server } = teams({ watchdog: { max_deaths: 2 } });
  server.isInline = true;
  const refusal = { status: 400, type: 'invalid_request_error', message: 'tool_use ids must be unique' };
  const model = await withWorker(w, [refusal], [{ stall: 'headers' }]);
  await w.add('t', undefined, ...TEAM);
  await expect.poll(() => model.requests.at(-1)).toMatch(/Task ID: t\.1.*The last attempt ended early/);
  server.stop(server.runs[1]);
  expect((await w.ended('t')).attempts).toMatchObject([
    { cause: 'error_crash', evidence: expect.stringContaining('ids must be unique'), recovery: 'new attempt' },
    { cause: 'stopped', evidence: expect.stringContaining('/stop') },
  ]);
});

test.each([
  ['API Error: 400 bad tool', '1', '(empty)', 'error_crash', 'Error: API Error: 400 bad tool'],
  ['Credit balance is too low', '1', '(empty)', 'billing', 'Credit balance'],
  ['Process exited with code Some(1)', '1', 'Error: not logged in', 'auth', 'not logged in'],
  ['Process exited with code Some(143)', '143', '(empty)', 'process_gone', 'signal'],
  ['Failed to start Claude: busy', '(unknown)', '(empty)', 'error_crash', 'Failed to start'],
])('the history of "%s" gives its cause', (message, exit, stderr, cause, evidence) => {
  const response = `Error: ${message}\n\`\`\`\nexit code: ${exit}\n\n[stdout]\n{"rate_limit":429}\n\n[stderr]\n${stderr}\n\`\`\``;
  expect(deathIn({ status: 'error', response })).toEqual({ cause, evidence: expect.stringContaining(evidence) });
});

test('a marker is judged while its run goes on, which stays a worker, and is seen to its end across a crash', async () => {
  const { w, server, memory } = teams({ gate: { reviewer: 'scripted' } });
  w.script('review-t', `echo '{"verdict": "pass", "reason": "fine"}'`);
  const miss = { tool: 'Edit', input: { file_path: 'README.md', old_string: 'absent', new_string: 'x' } };
  const report = join(memory.dir, 'reports/t.md');
  await withWorker(w, [
    miss,
    miss,
    write('a.txt', 'x'),
    miss,
    bash(`echo '## 답: 고쳤습니다' >${report}; setsid sleep 600 >/dev/null 2>&1 & echo $! >"$OUT/orphan"`),
    bash(`touch ${memory.dir}/events/t.done`),
    bash('while [ ! -e "$OUT/go" ]; do sleep 0.1; done; heeler ack t 2>"$OUT/refusal"'),
  ]);
  expect(await w.run('t', undefined, ...TEAM)).toMatchObject({ state: 'done' });
  expect(server.runs[0].hasEnded).toBe(false);
  expect((await w.json('inbox'))[0].text).toContain(`\nReport: ${report}\n`);
  expect((await w.heeler('report', 't')).stdout).toContain('> ## 답: 고쳤습니다');
  expect(w.read('review-t.1.prompt')).toContain('## 답: 고쳤습니다');
  expect(memory.read('retry-counters/t.count')).toBe('1\n');

  await w.killDaemon();
  await w.heeler('status');
  w.open('go');
  await expect.poll(() => isAlive(w.read('orphan'))).toBe(false);
  expect([server.runs[0].response, w.read('refusal')]).toEqual([
    'Finished.',
    expect.stringContaining('a worker agent'),
  ]);
});

test("a team's members are shown as busy or idle", async () => {
  const { w } = teams();
  await w.heeler('install', 'claude');
  const call = { tool: 'Agent', input: { description: 'Look', prompt: 'MEMBER', subagent_type: 'general-purpose' } };
  await withModel(w, (request) => {
    const turn = workerTurn(request);
    if (turn) return turn.replies === 0 ? call : { stall: 'headers' };
    return request.includes('"tool_result"') ? { text: 'Seen.' } : bash('while [ ! -e "$OUT/go" ]; do sleep 0.1; done');
  });
  await w.add('t', undefined, '--team', 'DEV1');
  const team = async () => (await w.json('status')).teams[0];
  const withMember = (state) => ({ name: 'dev1-team', state: 'busy', members: [{ name: 'general-purpose', state }] });
  await expect.poll(team, { interval: 300 }).toMatchObject(withMember('busy'));
  w.open('go');
  await expect.poll(team, { interval: 300 }).toMatchObject(withMember('idle'));
  expect((await w.heeler('status')).stdout).toContain('busy with t; general-purpose idle');
});
