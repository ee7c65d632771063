import { expect, test } from 'vitest';
import { byAttempt, stream, WORK, world } from '../support/fixtures.ts';
import { causes } from '../support/world.ts';

const dies = (message: string) => `echo "${message}" >&2; exit 1`;
const untilFixed = (failure: string) => `[ -e "$OUT/fixed" ] || { ${failure}; }; ${WORK}`;
const plan = (w, count: number) =>
  w.plan(
    'add',
    Array.from({ length: count }, (_, n) => ({ id: `t${n}`, prompt: 'x' })),
  );

test('a usage limit holds all tasks of its agent until its reset, also after a crash', async () => {
  const w = world({ watchdog: { max_deaths: 1 } });
  const reset = Math.ceil(Date.now() / 1000) + 3600;
  w.script('default', dies(`Claude AI usage limit reached|${reset}`));
  await plan(w, 6);
  const resume_at = new Date(reset * 1000).toISOString();
  expect(await w.json('inbox', '--wait')).toMatchObject([{ kind: 'paused', task_id: null }]);
  expect(await w.agentStatus('scripted')).toMatchObject({ paused: 'usage_limit', resume_at });
  await w.killDaemon();
  expect(await w.show('t5')).toMatchObject({ state: 'waiting', reason: 'usage_limit', resume_at, attempts: [] });
  expect((await w.run('elsewhere', WORK, '--agent', 'other')).state).toBe('done');
});

test('a usage limit counts toward nothing, and its notice closes by itself at the reset', async () => {
  const w = world({ watchdog: { max_deaths: 1 } });
  const limited = dies('Claude AI usage limit reached|$(($(date +%s) + 3))');
  const task = await w.run('t', byAttempt(limited, WORK));
  expect(task.state).toBe('done');
  expect(causes(task)).toEqual(['usage_limit', null]);
  expect((await w.json('inbox')).map(({ kind }) => kind)).toEqual(['done']);
  expect(await w.agentStatus('scripted')).toMatchObject({ paused: null });
});

test("a reset with no zone is in the agent's own", async () => {
  const w = world();
  w.script(
    't',
    stream.init() +
      stream.result("You've hit your usage limit. Try again at Jan 5th, 2099 9:00 AM.", { is_error: true }),
  );
  await w.start(['add', 'x', '--id', 't', '--agent', 'streaming'], { env: { TZ: 'Asia/Seoul' } }).outcome;
  await expect.poll(() => w.show('t')).toMatchObject({ resume_at: '2099-01-05T00:00:00.000Z' });
});

test('a fallback takes over the worktree with a hand-over, and new tasks return after the reset', async () => {
  const w = world({ agents: { scripted: { fallback: 'other' } } });
  const task = await w.run(
    't',
    byAttempt(`echo x >half.txt; ${dies("You've hit your usage limit. Try again in 3 hours.")}`, WORK),
  );
  expect(task).toMatchObject({
    state: 'done',
    attempts: [{ agent: 'scripted' }, { agent: 'other' }],
    changed_files: ['half.txt', 't.txt'],
  });
  expect(w.read('t.2.prompt')).toMatch(/^do t[\s\S]*half\.txt[\s\S]*usage_limit/);
  expect((await w.run('during')).attempts).toMatchObject([{ agent: 'other' }]);
  await w.heeler('resume', 'scripted');
  expect((await w.run('after')).attempts).toMatchObject([{ agent: 'scripted' }]);
});

test('a rate limit that lasts is probed by one task at a time, with one notice', async () => {
  const w = world({ watchdog: { backoff: '100ms', max_deaths: 1 } });
  w.script('default', untilFixed(dies('API Error: 529 Overloaded')));
  await plan(w, 4);
  expect(await w.json('inbox', '--wait')).toMatchObject([
    { kind: 'paused', text: expect.stringContaining('rate_limit') },
  ]);
  expect(w.lines('starts').length).toBeLessThanOrEqual(9);
  w.open('fixed');
  expect((await w.heeler('wait')).status).toBe(0);
  expect((await w.json('inbox', '--all')).filter(({ kind }) => kind === 'paused')).toMatchObject([{ state: 'closed' }]);
});

test('time spent retrying against a limit does not use up the timeout', async () => {
  const w = world({ timeout: '2s', watchdog: { backoff: '50ms', stall_after: '1s' } });
  const retrying = 'echo go; while :; do echo "429 rate limited, retrying" >&2; sleep 0.2; done';
  expect(causes(await w.run('t', byAttempt(retrying, retrying, retrying, WORK)))).toEqual([
    'rate_limit',
    'rate_limit',
    'rate_limit',
    null,
  ]);
});

test('an agent that is not installed pauses, with a notice that says what to do', async () => {
  const w = world({ agents: { absent: { kind: 'command', command: ['my-agent'] } } });
  expect((await w.heeler('add', 'x', '--id', 't', '--agent', 'absent')).stderr).toContain('my-agent is not installed');
  expect((await w.json('inbox', '--wait'))[0].text).toMatch(
    /absent is paused \(auth\).*my-agent[\s\S]*heeler resume absent/,
  );
  w.write({ 'my-agent': `#!/bin/sh\n${WORK}` }, w.out);
  await w.start(['resume', 'absent'], { env: { PATH: `${w.out}:${w.env.PATH}` } }).outcome;
  expect(causes(await w.ended('t'))).toEqual(['auth', null]);
});

test('deaths of an unknown kind trip the breaker, with one notice for all', async () => {
  const w = world({ watchdog: { backoff: '1s' } });
  w.script('default', untilFixed(dies('Zugang verweigert')));
  await plan(w, 12);
  expect(await w.json('inbox', '--wait')).toMatchObject([
    { kind: 'paused', text: expect.stringMatching(/breaker.*Zugang verweigert/) },
  ]);
  await expect.poll(async () => (await w.json('status')).tasks.running).toBe(0);
  expect(w.lines('starts').length).toBeLessThanOrEqual(10);
  w.open('fixed');
  expect((await w.heeler('wait')).status).toBe(0);
  expect((await w.json('inbox', '--all')).filter(({ kind }) => kind === 'paused')).toMatchObject([{ state: 'closed' }]);
});

test('deaths that leave work behind do not trip it', async () => {
  const w = world({ watchdog: { backoff: '1h' } });
  w.script('default', byAttempt(`${WORK}exit 1`, WORK));
  await plan(w, 5);
  expect((await w.heeler('wait')).status).toBe(0);
});

test('at most max_recoveries replacements are starting at a time', async () => {
  const w = world({ watchdog: { max_recoveries: 2 } });
  w.script('default', byAttempt(`${WORK}exit 1`, `gate speak; echo alive; gate go; ${WORK}`));
  await plan(w, 4);
  await expect.poll(async () => (await w.json('deaths')).filter(({ recovery }) => recovery).length).toBe(4);
  await expect.poll(() => w.lines('starts').length).toBe(6);
  expect((await w.json('status')).tasks).toMatchObject({ running: 2, queued: 2 });
  w.open('speak');
  await expect.poll(() => w.lines('starts').length).toBe(8);
  w.open('go');
  expect((await w.heeler('wait')).status).toBe(0);
});
