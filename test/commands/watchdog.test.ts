import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { expect, test } from 'vitest';
import { findProcess, fromPs, listProcesses } from '../../src/execution/runs/process-table.ts';
import { byAttempt, stream, WORK, world } from '../support/fixtures.ts';
import { longTest } from '../support/long.ts';
import { causes, isAlive, kill } from '../support/world.ts';

const QUICK = { backoff: '50ms' };
const STREAMING = ['--agent', 'streaming'];
const FINISH = stream.init() + WORK + stream.result();

test('deaths are told apart, and the third escalates', async () => {
  const w = world({ watchdog: QUICK });
  const task = await w.run(
    't',
    byAttempt('kill -9 $$', 'echo "it broke" >&2; exit 3', `${stream.init()}exit 0`),
    ...STREAMING,
  );
  expect(task).toMatchObject({ state: 'escalated', reason: 'max_deaths' });
  expect(await w.json('deaths')).toMatchObject([
    {
      id: 't.1',
      cause: 'process_gone',
      evidence: 'killed by SIGKILL',
      recovery: 'new attempt in a fresh conversation',
    },
    {
      id: 't.2',
      cause: 'error_crash',
      evidence: 'exit 3: it broke',
      recovery: 'new attempt in a fresh conversation after 50ms',
    },
    { id: 't.3', cause: 'unknown', recovery: 'escalated' },
  ]);
});

test('an error result with exit 0 is a death, and goes nowhere near the gate', async () => {
  const w = world({ watchdog: { max_deaths: 1 } });
  const task = await w.run(
    't',
    stream.init() + WORK + stream.result('Something failed', { is_error: true }),
    ...STREAMING,
    '--check',
    'touch "$OUT/checked"',
  );
  expect([task.state, causes(task), existsSync(join(w.out, 'checked'))]).toEqual(['escalated', ['error_crash'], false]);
});

test('what the model or a tool says is no cause, and an echoed prompt is no result', async () => {
  const w = world({ watchdog: QUICK });
  const limit = "You've hit your limit · resets 3pm (UTC)";
  const warning = stream.event({
    type: 'rate_limit_event',
    rate_limit_info: { status: 'allowed_warning', resetsAt: 4_000_000_000 },
  });
  const talk =
    stream.init() +
    warning +
    stream.call('1', 'Bash', { command: 'cat log' }) +
    stream.returned('1', limit, true) +
    stream.text(limit);
  const echo = stream.text('{"type":"result","subtype":"success","is_error":false}');
  const task = await w.run(
    't',
    byAttempt(`${talk}exit 1`, talk + echo, talk + WORK + stream.result('401 Unauthorized: please run /login')),
    ...STREAMING,
  );
  expect([task.state, causes(task)]).toEqual(['done', ['error_crash', 'unknown', null]]);
});

test('a stall is ended with all its descendants, and the work is kept', async () => {
  const w = world({ watchdog: { stall_after: '1s' } });
  const spawnAll = `trap '' TERM; echo half >half.txt; echo started
    node -e "net.createServer().listen('$OUT/port')" & echo $! >>"$OUT/children"
    (setsid sleep 600 & echo $! >>"$OUT/children")
    env -i /usr/bin/setsid /bin/sleep 600 & echo $! >>"$OUT/children"
    (env -i /bin/sleep 600 & echo $! >>"$OUT/children")
    echo $$ >>"$OUT/children"; wait`;
  const countSurvivors = `for pid in $(cat "$OUT/children"); do ps -o state= -p $pid | grep -v Z; done >"$OUT/survivors"; ${WORK}`;
  const task = await w.run('t', byAttempt(spawnAll, countSurvivors));
  expect([causes(task), task.changed_files]).toEqual([
    ['heartbeat_stale', null],
    ['half.txt', 't.txt'],
  ]);
  expect([w.lines('children').length, w.read('survivors')]).toEqual([5, '']);
});

test('an agent is asked to stop before it is killed, and exit 0 then is no claim', async () => {
  const w = world({ watchdog: { grace: '1s', max_deaths: 1 } });
  const task = await w.run('t', `trap 'echo bye >bye.txt; exit 0' TERM; sleep 600 & wait`);
  expect(task).toMatchObject({
    state: 'escalated',
    changed_files: ['bye.txt'],
    attempts: [{ cause: 'heartbeat_stale', evidence: expect.stringContaining('grace') }],
  });
});

test('an agent whose keeper is killed is ended before its replacement starts', async () => {
  const w = world();
  await w.add(
    't',
    byAttempt('sleep 600', `ps -o state= -p $(cat "$OUT/t.1.pid") | grep -v Z >"$OUT/survivors"; ${WORK}`),
  );
  await expect.poll(() => w.lines('starts')).toEqual(['t.1']);
  // The keeper leads the agent's process group.
  kill((await findProcess((await w.show('t')).live.pid)).group);
  const task = await w.ended('t');
  expect([causes(task), w.read('survivors')]).toEqual([['process_gone', null], '']);
});

test.each([
  ['prints dots', 'for i in 1 2 3 4 5 6 7 8; do printf .; sleep 0.5; done'],
  ['only edits files', 'echo go; for i in 1 2 3 4 5 6 7 8; do echo $i >>notes; sleep 0.5; done'],
  ['has a busy child', 'echo go; node -e "for (const end = Date.now() + 4000; Date.now() < end; );"'],
])('an agent that %s is alive', async (_, script) => {
  const w = world({ watchdog: { stall_after: '2s', grace: '2s' } });
  expect(causes(await w.run('t', `${script}; ${WORK}`))).toEqual([null]);
});

test.each([
  ['spins by itself', 'echo go; while :; do :; done', 'stall_after'],
  ['has a child that spins for ever', 'echo go; sh -c "while :; do :; done"; :', 'tool_timeout'],
])('an agent that %s is stalled', async (_, script, limit) => {
  const w = world({ watchdog: { stall_after: '2s', tool_timeout: '3s', max_deaths: 1 } });
  expect((await w.run('t', script)).attempts).toMatchObject([
    { cause: 'heartbeat_stale', evidence: expect.stringContaining(limit) },
  ]);
});

test('an open tool extends the deadline, and its keep-alives do not remove it', async () => {
  const w = world({ watchdog: { stall_after: '1s', tool_timeout: '4s' } });
  const open = stream.init() + stream.call('1', 'Bash', { command: 'make' });
  const forEver = `${open}while :; do ${stream.event({ type: 'tool_progress', heartbeat: true })} sleep 0.3; done`;
  const task = await w.run(
    't',
    byAttempt(forEver, `${open}sleep 2\n${stream.returned('1', 'built')}${FINISH}`),
    ...STREAMING,
  );
  expect(task.attempts).toMatchObject([
    { cause: 'heartbeat_stale', evidence: expect.stringContaining('Bash make was open') },
    { cause: null },
  ]);
  expect(w.lines('t.2.args').join(' ')).toContain('--resume conversation-1');
});

test("a plain program's retry messages are no sign of life", async () => {
  const w = world({ watchdog: { ...QUICK, stall_after: '1s' } });
  const task = await w.run(
    't',
    byAttempt('echo go; while :; do echo "Error: 529 overloaded. Retrying in 1s" >&2; sleep 0.3; done', WORK),
  );
  expect(causes(task)).toEqual(['rate_limit', null]);
});

test('a process that lingers after its result goes to the gate, and stdin is closed', async () => {
  const w = world();
  const task = await w.run('t', `cat; ${FINISH}sleep 600`, ...STREAMING, '--check', 'true');
  expect([task.overall, causes(task), await isAlive(w.read('t.1.pid'))]).toEqual(['PASS', [null], false]);
});

test('a poll that waits is no loop, and a cycle of two calls is', async () => {
  const w = world();
  const repeat = (...commands: string[]) =>
    `${stream.init()}for i in $(seq 12); do\n${commands.map((command) => stream.call('1', 'Bash', { command }) + stream.returned('1', 'pending')).join('')}done\n`;
  expect(causes(await w.run('poll', `${repeat('sleep 5; cat status')}sleep 1\n${FINISH}`, ...STREAMING))).toEqual([
    null,
  ]);
  expect(causes(await w.run('loop', byAttempt(`${repeat('cat a', 'cat b')}sleep 600`, FINISH), ...STREAMING))).toEqual([
    'tool_loop',
    null,
  ]);
  expect(w.lines('loop.2.args')).not.toContain('--resume');
});

test('a full context gets a fresh conversation with a hand-over', async () => {
  const w = world();
  const overflow = `${stream.init()}${stream.text('Halfway.')}echo x >half.txt\n${stream.result('Prompt is too long', { is_error: true })}exit 1`;
  expect(causes(await w.run('t', byAttempt(overflow, FINISH), ...STREAMING))).toEqual(['context_limit', null]);
  expect(w.lines('t.2.args')).not.toContain('--resume');
  expect(w.read('t.2.prompt')).toMatch(/^do t[\s\S]*half\.txt[\s\S]*context_limit/);
});

test("a resumed conversation's cost is counted once", async () => {
  const w = world();
  const costing = (total_cost_usd: number) =>
    stream.init() + stream.text('ok') + WORK + stream.result('Done.', { total_cost_usd });
  expect(
    await w.run('t', byAttempt(costing(1), costing(1.5)), ...STREAMING, '--check', 'test $HEELER_ATTEMPT = 2'),
  ).toMatchObject({ cost_usd: 1.5 });
});

test('timeout counts running time over all attempts, and escalates', async () => {
  const w = world({ timeout: '2s' });
  const task = await w.run('t', byAttempt('sleep 1; exit 1', `${WORK}while :; do echo busy; sleep 0.1; done`));
  expect(task).toMatchObject({ state: 'escalated', reason: 'timeout', changed_files: ['t.txt'] });
  expect(causes(task)).toEqual(['error_crash', 'timeout']);
});

longTest('a slow set-up is no stall, and neither is time during which the daemon was frozen or down', async () => {
  const w = world({ setup: 'sleep 3', watchdog: { stall_after: '2s', grace: '2s' } });
  await w.add('t', `while [ ! -e "$OUT/quiet" ]; do echo alive; sleep 0.2; done; gate go; ${WORK}`);
  await expect.poll(() => w.lines('starts')).toEqual(['t.1']);
  const { pid } = await w.json('status');
  kill(pid, 'SIGSTOP');
  w.open('quiet');
  await sleep(3_000);
  kill(pid, 'SIGCONT');
  await sleep(400);
  await w.heeler('down');
  await sleep(2_500);
  await w.heeler('up');
  await sleep(400);
  w.open('go');
  expect(causes(await w.ended('t'))).toEqual([null]);
});

test("work is saved past a stale lock, a switched branch and a deleted .git, and the user's branches are not moved", async () => {
  const w = world({ watchdog: QUICK });
  w.git('branch', 'mine');
  const lock = 'echo 1 >one.txt; touch "$(git rev-parse --git-dir)/index.lock"; exit 1';
  const task = await w.run(
    't',
    byAttempt(lock, 'git checkout -q -b elsewhere; echo 2 >two.txt; exit 1', 'rm -r .git; echo 3 >three.txt'),
  );
  expect(task).toMatchObject({ state: 'done', changed_files: ['one.txt', 'three.txt', 'two.txt'] });
  expect(w.git('branch', '--format=%(refname:short)').split('\n')).toEqual(['heeler/t', 'main', 'mine']);
  expect(w.filesIn('mine')).toEqual(['README.md']);
});

test('a claim from an attempt that is over changes nothing', async () => {
  const w = world();
  await w.add('t', byAttempt('exit 1', `gate go; ${WORK}`));
  await expect.poll(() => w.lines('starts')).toEqual(['t.1', 't.2']);
  const late = await w.start(['blocked', 'too late'], { env: { HEELER_ATTEMPT_ID: 't.1' } }).outcome;
  expect(late).toMatchObject({ status: 1, stderr: expect.stringContaining('attempt 1 of t is over') });
  w.open('go');
  expect((await w.ended('t')).state).toBe('done');
});

longTest('sixty tasks start at once from a tracking branch, and all are adopted after a crash', async () => {
  const w = world({ concurrency: 60 });
  w.git('remote', 'add', 'origin', w.repo);
  w.git('fetch', '--quiet', 'origin');
  w.git('branch', '--set-upstream-to=origin/main');
  w.git('config', 'branch.autoSetupMerge', 'always');
  w.script('default', `while [ ! -e "$OUT/go" ]; do sleep 1; done; ${WORK}`);
  await w.plan('add', Array(60).fill({ prompt: 'x' }));
  await w.killDaemon();
  await expect.poll(() => w.lines('starts').length).toBe(60);
  await w.killDaemon();
  w.open('go');
  await w.heeler('wait');
  expect((await w.json('ls')).filter((task) => task.state === 'done' && task.attempts.length === 1)).toHaveLength(60);
  expect(w.lines('starts')).toHaveLength(60);
});

test('ps, which macOS relies on, gives the same table as /proc', async () => {
  const own = (table) => table.find(({ pid }) => pid === process.pid);
  const [fromProc, viaPs] = [own(await listProcesses()), own(await fromPs())];
  expect([viaPs.parent, viaPs.group]).toEqual([process.ppid, fromProc.group]);
  expect([viaPs.hasInEnvironment('PATH='), viaPs.hasInEnvironment('NO_SUCH=1')]).toEqual([true, false]);
});
