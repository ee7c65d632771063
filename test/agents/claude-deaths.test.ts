import { readdirSync, readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { withModel, world } from '../support/fixtures.ts';
import { bash, type Step, write } from '../support/mock-model.ts';
import { causes, isAlive, kill } from '../support/world.ts';

// The real Claude Code, in each way of dying that a mock model can cause.

const SETTINGS = { agent: 'claude', permissions: 'shell', watchdog: { backoff: '100ms' } };
const FINISH: Step[] = [write('done.txt', 'done'), { text: 'Done.' }];
const error = (status: number, type: string, message: string): Step => ({ status, type, message });

/** Fails every request of the first attempt, however many the client makes, and then finishes the task. */
function failingOnce(w, failure: Step) {
  return (request: string): Step => {
    if (w.lines('launches').length < 2) return failure;
    return request.includes('File created successfully') ? FINISH[1] : FINISH[0];
  };
}

function transcripts(w): string {
  const dir = join(w.env.HOME, '.claude/projects');
  const files = readdirSync(dir, { recursive: true, encoding: 'utf8' }).filter((name) => name.endsWith('.jsonl'));
  return files.map((name) => readFileSync(join(dir, name), 'utf8')).join('');
}

function countingLaunches(watchdog = {}) {
  const command = ['/bin/sh', '-c', 'echo launch >>"$OUT/launches"; exec claude "$@"', 'claude'];
  return world({ ...SETTINGS, watchdog: { ...SETTINGS.watchdog, ...watchdog }, agents: { claude: { command } } });
}

test.each<[string, Step, string]>([
  ['429', error(429, 'rate_limit_error', 'Slow down'), 'rate_limit'],
  ['529', error(529, 'overloaded_error', 'Overloaded'), 'rate_limit'],
  ['500', error(500, 'api_error', 'Something broke'), 'rate_limit'],
  ['a cut stream', { drop: true }, 'network'],
  [
    'a prompt that is too long',
    error(400, 'invalid_request_error', 'prompt is too long: 1200000 tokens > 1000000 maximum'),
    'context_limit',
  ],
  ['a refusal', { text: 'No.', stopReason: 'refusal' }, 'error_crash'],
  ['the output limit', { text: 'And so on', stopReason: 'max_tokens' }, 'error_crash'],
])('%s is recovered from', async (_, failure, cause) => {
  const w = countingLaunches();
  await withModel(w, failingOnce(w, failure));
  const task = await w.run('t');
  expect(causes(task)).toEqual([cause, null]);
  expect(task.state).toBe('done');
  expect((await w.json('inbox')).map(({ kind }) => kind)).toEqual(['done']);
});

test.each<[string, Step, string]>([
  ['401', error(401, 'authentication_error', 'invalid x-api-key'), 'auth'],
  ['403', error(403, 'permission_error', 'Not for you'), 'auth'],
  ['an unknown model', error(404, 'not_found_error', 'model: nope'), 'auth'],
  [
    'an empty balance',
    error(400, 'invalid_request_error', 'Your credit balance is too low to access the Anthropic API.'),
    'billing',
  ],
])('%s pauses the agent until resume', async (_, failure, cause) => {
  const w = countingLaunches();
  await withModel(w, failingOnce(w, failure));
  await w.add('t');
  expect(await w.json('inbox', '--wait')).toMatchObject([
    { kind: 'paused', text: expect.stringContaining('heeler resume claude') },
  ]);
  expect(await w.agentStatus('claude')).toMatchObject({ paused: cause, resume_at: null });
  await w.heeler('resume');
  expect(causes(await w.ended('t'))).toEqual([cause, null]);
});

test('with no login it pauses, and resume brings the key from the shell', async () => {
  const w = world(SETTINGS);
  await withModel(w, FINISH);
  await w.start(['add', 'do it', '--id', 't'], { env: { ANTHROPIC_API_KEY: undefined } }).outcome;
  expect((await w.json('inbox', '--wait'))[0].text).toContain('Not logged in');
  await w.heeler('resume', 'claude');
  expect(await w.ended('t')).toMatchObject({ state: 'done', paid_by: 'api_key' });
});

test('a refused connection is a network fault', async () => {
  const w = world({ ...SETTINGS, watchdog: { backoff: '1h' } });
  (await withModel(w, [])).close();
  await w.add('t');
  await expect.poll(() => w.show('t')).toMatchObject({ state: 'waiting', reason: 'network' });
});

test.each([
  ['exits', {}],
  ['would sleep until the reset', { CLAUDE_CODE_RETRY_WATCHDOG: '1', CLAUDE_CODE_MAX_RETRIES: undefined }],
])("a plan's usage limit pauses until the stated reset, when the client %s", async (_, env) => {
  const w = world(SETTINGS);
  const reset = Math.floor(Date.now() / 1000) + 7200;
  const headers = {
    'anthropic-ratelimit-unified-status': 'rejected',
    'anthropic-ratelimit-unified-reset': `${reset}`,
    'anthropic-ratelimit-unified-representative-claim': 'five_hour',
  };
  await withModel(w, [{ ...error(429, 'rate_limit_error', 'Limit'), headers }]);
  await w.start(['add', 'do it', '--id', 't'], {
    env: { ANTHROPIC_API_KEY: undefined, CLAUDE_CODE_OAUTH_TOKEN: 'dummy-token', ...env },
  }).outcome;
  await expect
    .poll(() => w.show('t'))
    .toMatchObject({
      state: 'waiting',
      reason: 'usage_limit',
      paid_by: 'subscription',
      resume_at: new Date(reset * 1000).toISOString(),
    });
});

test.each(['headers', 'body'] as const)('a model that goes silent (%s) is a stall', async (stall) => {
  const w = countingLaunches({ stall_after: '4s' });
  await withModel(w, failingOnce(w, { stall }));
  expect(causes(await w.run('t'))).toEqual(['heartbeat_stale', null]);
});

test('a stall made of retries has the cause that they name', async () => {
  const w = countingLaunches({ stall_after: '4s' });
  await withModel(w, failingOnce(w, error(500, 'api_error', 'Something broke')));
  w.env.CLAUDE_CODE_MAX_RETRIES = '10';
  expect(causes(await w.run('t'))).toEqual(['rate_limit', null]);
});

test('one long reply is no stall', async () => {
  const w = world({ ...SETTINGS, watchdog: { stall_after: '4s' } });
  await withModel(w, [FINISH[0], { text: 'A reply that takes its time.', dripMs: 250 }]);
  expect(causes(await w.run('t'))).toEqual([null]);
});

test.each(['SIGKILL', 'SIGTERM', 'SIGINT'] as const)(
  '%s in a tool call resumes the conversation, and its children are gone',
  async (signal) => {
    const w = world(SETTINGS);
    const model = await withModel(w, [
      write('first.txt', 'kept'),
      bash('setsid sleep 600 & echo $! >"$OUT/detached"; sleep 600'),
      ...FINISH,
    ]);
    await w.add('t');
    await expect.poll(() => w.read('detached')).toMatch(/\d\n/);
    // Claude Code writes its transcript a moment late, and without one there is nothing to resume.
    await expect.poll(() => transcripts(w)).toContain('setsid');
    kill((await w.show('t')).live.pid, signal);
    const task = await w.ended('t');
    expect(causes(task)).toEqual(['process_gone', null]);
    expect(task).toMatchObject({ changed_files: ['done.txt', 'first.txt'], cost_usd: 0.0032 });
    expect(model.requests.at(-1)).toMatch(/first\.txt.*The last attempt ended early \(process_gone/);
    expect(await isAlive(w.read('detached'))).toBe(false);
  },
);

test('a loop gets a warning that reaches the model, and then a fresh conversation', async () => {
  const w = world(SETTINGS);
  const model = await withModel(w, (request) => {
    if (!request.includes('tool_loop')) return bash('node -e "setTimeout(() => {}, 150)"');
    return request.includes('File created successfully') ? FINISH[1] : FINISH[0];
  });
  expect(causes(await w.run('t'))).toEqual(['tool_loop', null]);
  const warned = model.requests.findIndex((request) => request.includes('Warning from heeler'));
  expect(warned).toBeGreaterThanOrEqual(5);
  expect(warned).toBeLessThan(10);
  expect(model.requests.at(-1)).not.toContain('Warning from heeler');
});

test('a conversation that has been deleted is started afresh, at no cost in deaths', async () => {
  const w = world({ ...SETTINGS, gate: { max_failures: 1 }, watchdog: { max_deaths: 1 } });
  const model = await withModel(w, [{ text: 'Nothing to do.' }, ...FINISH]);
  expect((await w.run('t')).reason).toBe('max_failures');
  rmSync(join(w.env.HOME, '.claude/projects'), { recursive: true });
  await w.heeler('retry', 't');
  expect(await w.ended('t')).toMatchObject({ state: 'done' });
  expect(model.requests.at(-1)).toContain('do t');
});

test('a hook that blocks the prompt is a death, though the exit status is 0', async () => {
  const w = world({ ...SETTINGS, watchdog: { max_deaths: 1 } });
  w.write(
    {
      '.claude/settings.json': JSON.stringify({
        hooks: { UserPromptSubmit: [{ hooks: [{ type: 'command', command: 'exit 2' }] }] },
      }),
    },
    w.env.HOME,
  );
  await withModel(w, FINISH);
  expect(await w.run('t', undefined, '--read-only')).toMatchObject({
    state: 'escalated',
    detail: expect.stringContaining('a hook blocked the prompt'),
  });
});

test('budget_usd stops a run that keeps spending', async () => {
  const w = world({ ...SETTINGS, budget_usd: 1 });
  const model = await withModel(w, (_, index) => ({ ...bash(`echo ${index}`), usage: { output_tokens: 20_000 } }));
  const task = await w.run('t');
  expect(task).toMatchObject({ state: 'escalated', reason: 'budget' });
  expect(task.cost_usd).toBeGreaterThanOrEqual(1);
  expect(model.requests.length).toBeLessThanOrEqual(4);
});

test('daily_budget_usd stops what an inherited key pays for, until it is raised', async () => {
  const w = world({ ...SETTINGS, daily_budget_usd: 1 });
  await withModel(w, [{ ...bash('sleep 600'), usage: { output_tokens: 60_000 } }, ...FINISH]);
  expect((await w.heeler('add', 'do it', '--id', 't')).stderr).toContain('an API key pays');
  await expect.poll(() => w.show('t')).toMatchObject({ state: 'waiting', reason: 'budget' });
  expect(await w.add('later')).toMatchObject({ state: 'waiting', reason: 'budget' });
  expect(await w.json('inbox')).toMatchObject([{ kind: 'paused', text: expect.stringContaining('daily_budget_usd') }]);
  expect(await w.agentStatus('claude')).toMatchObject({ paused: 'budget' });

  await w.heeler('cancel', 'later');
  w.configure({ ...SETTINGS, daily_budget_usd: 5 });
  expect((await w.ended('t')).state).toBe('done');
  expect((await w.json('inbox')).map(({ kind }) => kind)).toEqual(['done']);
});
