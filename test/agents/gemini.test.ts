import { join } from 'node:path';
import { expect, test } from 'vitest';
import { isSignOfLife } from '../../src/core/watchdog/signal.ts';
import { gemini } from '../../src/execution/agents/gemini/adapter.ts';
import { checks, world } from '../support/fixtures.ts';
import { withGemini } from '../support/gemini.ts';
import { longTest, sampled } from '../support/long.ts';
import type { Move } from '../support/mock-server.ts';
import { replay } from '../support/replay.ts';
import { CLI, causes } from '../support/world.ts';

const SETTINGS = { agent: 'gemini', permissions: 'shell' };
const detail = (type: string, more: object) => ({ '@type': `type.googleapis.com/google.rpc.${type}`, ...more });
const refusal = (code: number, message: string, ...details: object[]): Move => ({
  status: code,
  error: { code, message, details },
});

test('unconfined, it may edit and run the checks, its own policies still hold, and all is audited', async () => {
  const check = 'make --version >/dev/null 2>&1 || true';
  const w = world({ agent: 'gemini', confine: false, gate: { checks: checks(check) } });
  w.env.MY_TOKEN = 'a-secret-in-two-halves';
  const model = await withGemini(w, [
    { writes: { 'a.txt': 'a' } },
    { shell: `${check} | tail -1` },
    { shell: 'touch "$OUT/escaped"' },
    { shell: 'cat README.md' },
    { says: ['It is a-secret-', 'in-two-halves.'] },
  ]);
  const ownRule = '[[rule]]\ntoolName = "run_shell_command"\ncommandPrefix = "cat"\ndecision = "deny"\npriority = 1';
  w.write({ '.gemini/policies/own.toml': ownRule }, w.env.HOME);
  await w.heeler('run', '--id', 't', '/help me write to a@READ');
  const task = await w.show('t');
  expect(task).toMatchObject({ overall: 'PASS', attempts: [{ tokens: { input: 500, output: 100 } }] });
  expect(model.requests[0]).toMatch(/one backslash.*\/help me write to a\\\\@READ"/);
  expect(task.summary).toMatch(/^It is /);
  expect(task.summary + (await w.heeler('logs', 't')).stdout).not.toMatch(/a-secret-|two-halves/);
  expect((await w.json('inbox'))[0].text).toContain(
    'Denied: run_shell_command: touch "$OUT/escaped"; run_shell_command: cat README.md\n',
  );
  expect(await w.json('audit', 't')).toEqual(
    expect.arrayContaining([
      expect.objectContaining({ tool: 'write_file', file: 'a.txt', outcome: 'ok' }),
      expect.objectContaining({ command: `${check} | tail -1`, outcome: 'unknown' }),
    ]),
  );
});

longTest('by default it may ask for help', async () => {
  const w = world({ agent: 'gemini' });
  await withGemini(w, [{ shell: 'heeler blocked "Which one?"' }, { says: 'I asked.' }]);
  expect(await w.run('t')).toMatchObject({ reason: 'blocked', detail: 'The agent asks: Which one?' });
});

test.each(
  sampled([
    ['shell', false],
    ['full', true],
  ]),
)(
  'with permissions = "%s" any command runs; tools of an MCP server that is not trusted: %s',
  async (permissions, has) => {
    const w = world({ agent: 'gemini', permissions });
    const mcpServers = { own: { command: process.execPath, args: [CLI, 'mcp'] } };
    const model = await withGemini(w, [{ shell: 'touch a.txt; rm -rf README.md' }, { says: 'Done.' }], { mcpServers });
    expect(await w.run('t')).toMatchObject({ state: 'done', changed_files: ['README.md', 'a.txt'] });
    expect(model.requests[0].includes('"name":"mcp_own_')).toBe(has);
  },
);

longTest('a conversation that it has lost is begun again, at no cost in deaths', async () => {
  const w = world({ ...SETTINGS, watchdog: { max_deaths: 1 } });
  await withGemini(w, [{ shell: 'touch a.txt' }, { says: 'Done.' }, { shell: 'touch b.txt' }, { says: 'Done.' }]);
  expect(await w.run('t', undefined, '--check', 'rm -rf "$HOME"/.gemini/tmp/*/chats; test -e b.txt')).toMatchObject({
    overall: 'PASS',
    attempts: [{}, { resumed: true, cause: 'error_crash' }, { resumed: false }],
  });
});

test('a used-up quota pauses it until the reset that only its standard error gives', async () => {
  const w = world(SETTINGS);
  const reason = detail('ErrorInfo', { reason: 'QUOTA_EXHAUSTED', domain: 'cloudcode-pa.googleapis.com' });
  await withGemini(w, [refusal(429, 'No more.', reason, detail('RetryInfo', { retryDelay: '7200s' }))]);
  await w.add('t');
  await expect.poll(() => w.show('t')).toMatchObject({ reason: 'usage_limit' });
  const { resume_at, attempts } = await w.show('t');
  expect((Date.parse(resume_at) - Date.parse(attempts[0].ended_at)) / 3_600_000).toBeCloseTo(2);
});

test.each(
  sampled<[string, Move]>([
    ['rate_limit', refusal(500, 'oops')],
    ['context_limit', refusal(400, 'The input token count (9) exceeds the maximum number of tokens allowed (8).')],
    // It stops a loop by itself, and then reports success.
    ['tool_loop', { shell: 'echo same' }],
  ]),
)('it dies of %s on %j', async (cause, move) => {
  const w = world(SETTINGS);
  await withGemini(w, [move]);
  await w.add('t');
  await expect.poll(async () => causes(await w.show('t'))[0]).toBe(cause);
});

const failed = (message: string) => [{ type: 'result', status: 'error', error: { message: `[API Error: ${message}` } }];
const ADVICE = ']\nPlease wait and try again later. To increase your limits, request a quota increase';

test.each([
  ['auth', [], 41, 'Please set an Auth method'],
  ['auth', failed('API key expired.]'), 144, ''],
  ['auth', failed('no such model]'), 148, ''],
  ['error_crash', failed('malformed]'), 144, ''],
  ['error_crash', [], 144, ''],
  ['rate_limit', failed(`slow down${ADVICE}`), 173, 'RetryableQuotaError: slow down'],
  ['usage_limit', failed(`none left${ADVICE}`), 173, 'TerminalQuotaError: none left\n retryDelayMs: undefined'],
  ['billing', failed(`You are over your spending cap${ADVICE}`), 173, 'TerminalQuotaError: cap'],
  ['network', failed('exception TypeError: fetch failed sending request]'), 1, ''],
  ['process_gone', [{ type: 'init' }], 143, ''],
  ['context_limit', [{ type: 'result', status: 'success', stats: { total_tokens: 0 } }], 0, ''],
  [
    'error_crash',
    [
      { type: 'error', severity: 'error', message: 'The model returned an empty response.' },
      { type: 'result', status: 'error' },
    ],
    0,
    '',
  ],
  ['unknown', [{ type: 'init' }], 0, ''],
])('the cause is %s after %j and exit %i', async (cause, events, exit, stderr) => {
  expect((await replay(gemini, events, { exit, stderr })).death?.cause).toBe(cause);
});

test.each([
  ['Attempt 2 failed with status 503. Retrying with backoff...', 'rate_limit'],
  ['Attempt 1 failed: You have exhausted your capacity. Your quota will reset after 1m2s.. Retrying', 'rate_limit'],
  ['Attempt 3 failed. Retrying with backoff... Error: exception TypeError: fetch failed', 'network'],
])('"%s" is no sign of life, and names %s', async (stderr, cause) => {
  const { signals, seen } = await replay(gemini, [], { stderr });
  expect([signals.some(isSignOfLife), seen.trouble?.cause]).toEqual([false, cause]);
});

test('the way of signing in that the user chose says who pays, in a file with comments too', () => {
  const w = world();
  const env = { HOME: w.env.HOME, GEMINI_API_KEY: 'dummy' };
  expect(gemini.payer(env)).toBe('api_key');
  const settings = '\ufeff{ // mine\r\n"a": "http://x", "security": {"auth": {"selectedType": "oauth-personal"}}}';
  w.write({ 'settings.json': settings }, join(w.env.HOME, '.gemini'));
  expect(gemini.payer(env)).toBe('subscription');
});
