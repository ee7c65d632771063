import { expect, test } from 'vitest';
import { acpAdapter } from '../../src/execution/agents/acp/adapter.ts';
import { lacking } from '../../src/execution/agents/acp/bridge/permissions.ts';
import { scriptedAcp } from '../support/acp.ts';
import { checks, WORK, world } from '../support/fixtures.ts';
import { replay } from '../support/replay.ts';
import { causes } from '../support/world.ts';

const adapter = acpAdapter(['any']);
const WRITES = [{ shell: WORK }, { says: 'It is done.' }];
const failed = (code: number, message: string, step = 'prompt', data?: object) => ({
  type: 'failed',
  step,
  error: { code, message, data },
});

test('a program that is no ACP agent, or wants a login, is paused with the cause after one attempt', async () => {
  const w = world();
  const shell = (script: string) => ({ kind: 'acp', command: ['sh', '-c', script] });
  const cases = {
    exits: [shell('echo "unknown flag --acp" >&2; exit 2'), /exited 2 before the handshake.*unknown flag --acp/],
    floods: [shell('head -c 1000000 /dev/urandom; sleep 600'), /prints something else/],
    echoes: [shell('cat'), /refused the handshake/],
    waits: [shell('echo "Press Enter to log in"; sleep 600'), /did not answer the handshake.*Press Enter/],
    newer: [scriptedAcp(w, 'newer', [], { initialize: { result: { protocolVersion: 2 } } }), /speaks version 2/],
    login: [scriptedAcp(w, 'login', [], { 'session/new': failed(-32000, 'Run acme login') }), /Run acme login/],
    model: [{ ...scriptedAcp(w, 'model', []), model: 'large' }, /does not take the configured model/],
  } as const;
  const agents = Object.fromEntries(Object.entries(cases).map(([name, [settings]]) => [name, settings]));
  w.configure({ agents, concurrency: 2, watchdog: { grace: '6s' } });
  await w.plan(
    'add',
    Object.keys(cases).map((agent) => ({ id: agent, agent, prompt: 'x' })),
  );
  await expect.poll(() => w.json('inbox'), { interval: 1_000 }).toHaveLength(7);
  const deaths = await w.json('deaths');
  for (const [name, [, evidence]] of Object.entries(cases)) {
    const own = deaths.filter(({ agent }) => agent === name);
    expect(own).toMatchObject([{ cause: 'auth', evidence: expect.stringMatching(evidence) }]);
  }
});

test('it hears a message after its turn, resumes without its history, and is charged by the difference', async () => {
  const w = world();
  const cost = (amount: number) => ({ used: 100, cost: { amount, currency: 'USD' } });
  const mine = scriptedAcp(w, 'mine', [
    {
      shell:
        'echo no >a.txt; echo 1 >"$OUT/ready"; until ls "$(dirname "$HEELER_PROMPT_FILE")"/mail/*.unread; do sleep 0.1; done',
    },
    { says: 'First.', usageUpdate: cost(1) },
    { says: 'Noted.', usageUpdate: cost(1.5) },
    { shell: 'echo yes >a.txt; exit 3' },
    { says: 'Second try.', usageUpdate: cost(2) },
  ]);
  const critic = scriptedAcp(w, 'critic', [{ says: 'Sound.\n{"verdict": "pass", "reason": "it is fine"}' }]);
  w.configure({
    agent: 'mine',
    permissions: 'shell',
    agents: { mine, critic },
    gate: { reviewer: 'critic' },
  });
  await w.add('t', undefined, '--check', 'grep yes a.txt');
  await expect.poll(() => w.read('ready')).toBe('1\n');
  await w.heeler('tell', 't', 'Use tabs.');
  expect(await w.ended('t')).toMatchObject({
    overall: 'PASS',
    summary: 'Second try.',
    attempts: [
      { cost_usd: 1.5, cost_is_estimate: false },
      { cost_usd: 0.5, resumed: true },
    ],
    reviews: [{ agent: 'critic', cause: null }],
  });
  expect(w.read('mine.heard').match(/Use tabs/g)).toHaveLength(1);
  expect((await w.heeler('logs', 't')).stdout).not.toContain('earlier run');
  expect((await w.json('status')).known_spent_today_usd).toBe(2);
});

test('unconfined, it is denied other commands and told to go on; a session that is lost costs no death', async () => {
  const w = world();
  const steps = [
    { shell: 'curl example.invalid' },
    { shell: 'touch a.txt' },
    { says: 'Done.' },
    { shell: 'touch b.txt' },
    { says: 'Done.' },
  ];
  const mine = scriptedAcp(w, 'mine', steps, { 'session/load': failed(-32603, 'Unknown session') });
  const gate = { checks: checks('true || touch a.txt || touch b.txt') };
  w.configure({ agent: 'mine', confine: false, agents: { mine }, gate, watchdog: { max_deaths: 1 } });
  const task = await w.run('t', undefined, '--check', 'test -e b.txt');
  expect([task.state, causes(task)]).toEqual(['done', [null, 'error_crash', null]]);
  expect(w.read('mine.heard')).toContain('That call was denied');
  expect((await w.heeler('logs', 't')).stdout).toContain('denied execute: curl example.invalid');
});

test('a loop is ended, and a usage limit moves the task to a fallback of this kind', async () => {
  const w = world();
  const limit = { answer: failed(429, 'You have hit your usage limit. Try again in 2 hours.') };
  const mine = scriptedAcp(w, 'mine', [...Array(10).fill({ shell: 'false' }), { shell: 'sleep 600' }]);
  const [limited, spare] = [scriptedAcp(w, 'limited', [limit]), scriptedAcp(w, 'spare', WRITES)];
  const agents = { mine, limited: { ...limited, fallback: 'spare' }, spare };
  w.configure({ agent: 'mine', permissions: 'shell', agents, watchdog: { max_deaths: 1 } });
  const [loop, moved] = await Promise.all([w.run('loop'), w.run('moved', undefined, '--agent', 'limited')]);
  expect(causes(loop)).toEqual(['tool_loop']);
  expect(moved).toMatchObject({
    state: 'done',
    cost_usd: null,
    attempts: [{ cause: 'usage_limit' }, { agent: 'spare' }],
  });
});

test.each([
  [{ type: 'ended', reason: 'end_turn' }, undefined],
  [{ type: 'ended', reason: 'max_turn_requests' }, 'tool_loop'],
  [{ type: 'ended', reason: 'max_tokens' }, 'error_crash'],
  [{ type: 'ended', reason: 'refusal' }, 'error_crash'],
  [{ type: 'ended', reason: 'cancelled' }, 'process_gone'],
  [{ type: 'ended', reason: 'silent' }, 'unknown'],
  [{ type: 'ended', reason: 'a_new_reason' }, 'unknown'],
  [{ type: 'turn', usage: {} }, 'unknown'],
  [failed(401, 'No.'), 'auth'],
  [failed(429, 'Slow down.'), 'rate_limit'],
  [failed(400, 'The input token count (9) exceeds the maximum'), 'context_limit'],
  [failed(-32603, 'Internal error', 'prompt', { details: 'credit balance is too low' }), 'billing'],
  [failed(-32000, 'Please log in', 'resume'), 'auth'],
])('after %j and exit 0, the cause is %s', async (event, cause) => {
  expect((await replay(adapter, [event])).death?.cause).toBe(cause);
});

test('without a cost, the size of each request gives an estimate, until the turn reports its tokens', async () => {
  const update = (used: number) => ({
    type: 'update',
    update: { sessionUpdate: 'usage_update', used, cost: { amount: 0, currency: 'USD' } },
  });
  const running = [
    { type: 'session', session: 's', model: 'acme/claude-sonnet-4-5' },
    update(1e6),
    update(1e6),
    update(2e6),
  ];
  expect((await replay(adapter, running)).seen.cost?.estimated).toBeCloseTo(2 * 3 + 0.3);
  const usage = { inputTokens: 1e6, cachedReadTokens: 2e6, outputTokens: 1e6, totalTokens: 4e6 };
  expect((await replay(adapter, [...running, { type: 'turn', usage }])).seen.cost?.estimated).toBeCloseTo(3 + 0.6 + 15);
});

const command = (line: string) => ({ kind: 'execute', rawInput: { command: line } });
const edit = (path: string) => ({ kind: 'edit', locations: [{ path }] });

test.each([
  ['workspace', command('npm test'), null],
  ['workspace', command('npm run lint 2>&1 | tail -n 5 && ls *.js'), null],
  ['workspace', { kind: 'execute', rawInput: { command: ['bash', '-lc', 'make check'] } }, null],
  ['workspace', { kind: 'execute', title: 'git status' }, null],
  ['workspace', command('make install'), 'shell'],
  ['workspace', command('npmx'), 'shell'],
  ['workspace', command('npm test; rm -r src'), 'shell'],
  ['workspace', command('npm test\nrm -r src'), 'shell'],
  ['workspace', command('npm test & rm -r src'), 'shell'],
  ['workspace', command('ls "$(rm -r src)"'), 'shell'],
  ['workspace', command('cat a >/etc/b'), 'shell'],
  ['workspace', { kind: 'execute' }, 'shell'],
  ['workspace', edit('src/a.js'), null],
  ['workspace', edit('/data/a'), null],
  ['workspace', { kind: 'read', locations: [{ path: '/etc/hosts' }] }, null],
  ['shell', command('rm -r src'), null],
  ['shell', edit('../other/a.js'), 'full'],
  ['shell', { kind: 'other' }, 'full'],
  ['shell', {}, 'full'],
  ['full', edit('/etc/hosts'), null],
])('under "%s", %j lacks %s', (permissions, call, needs) => {
  const allowed = { commands: ['make check'], programs: ['npm'] };
  const rights = { permissions, workspace: '/projects/one', writable: ['/data'], allowed };
  expect(lacking({ toolCallId: '1', ...call }, rights)).toBe(needs);
});
