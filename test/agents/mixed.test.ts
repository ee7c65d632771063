import { rmSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { withCodex } from '../support/codex.ts';
import { byAttempt, checks, stream, WORK, withModel, world } from '../support/fixtures.ts';
import { withGemini } from '../support/gemini.ts';
import { bash, type Step } from '../support/mock-model.ts';
import { causes, type World } from '../support/world.ts';

const WRITES = [{ shell: 'echo x >"$HEELER_TASK_ID.txt"' }, { says: 'Done.' }];
const verdict = (word: string, reason = '') => JSON.stringify({ verdict: word, reason });

/** Every place in which a person reads a task's cost. */
async function costTexts(w: World, id: string): Promise<string[]> {
  const commands = [['show', id], ['report', id], ['ls'], ['inbox'], ['stats']];
  return Promise.all(commands.map(async (args) => (await w.heeler(...args)).stdout));
}

test("at Claude Code's usage limit Codex goes on in the same worktree, until the reset", async () => {
  const w = world({ agent: 'claude', permissions: 'shell', agents: { claude: { fallback: 'codex' } } });
  const resetsAt = Math.ceil(Date.now() / 1000) + 3_600;
  const limit = (): Step => {
    const headers = {
      'anthropic-ratelimit-unified-status': 'rejected',
      'anthropic-ratelimit-unified-reset': `${resetsAt}`,
      'anthropic-ratelimit-unified-representative-claim': 'five_hour',
    };
    return { status: 429, type: 'rate_limit_error', message: 'Limit', headers };
  };
  await withModel(w, (_, index) => (index === 0 ? bash('echo half >half.txt') : limit()));
  delete w.env.ANTHROPIC_API_KEY;
  w.env.CLAUDE_CODE_OAUTH_TOKEN = 'dummy-token';
  const codex = await withCodex(w, [{ shell: 'cp half.txt whole.txt' }, { says: 'Done.' }]);

  const task = await w.run('t', undefined, '--check', 'grep half whole.txt');
  expect(task).toMatchObject({
    overall: 'PASS',
    attempts: [
      { agent: 'claude', cause: 'usage_limit' },
      { agent: 'codex', resumed: false, cost_usd: null },
    ],
    cost_usd: null,
    known_cost_usd: task.attempts[0].cost_usd,
  });
  expect(task).toMatchObject({ agent: 'claude', working_agent: 'codex' });
  expect((await w.json('stats')).by_agent.map(({ name, outcomes }) => [name, outcomes])).toEqual([
    ['claude', {}],
    ['codex', { PASS: 1 }],
  ]);
  expect(codex.requests[0]).toMatch(/do t.*An earlier attempt.*half\.txt.*usage_limit/);
  for (const text of await costTexts(w, 't')) expect(text).toMatch(/unknown \(over \$0\.\d+\)/);
  expect(await w.agentStatus('claude')).toMatchObject({ resume_at: new Date(resetsAt * 1000).toISOString() });
});

test('after the reset, new tasks return from Codex by themselves', async () => {
  const w = world({ permissions: 'shell', agents: { scripted: { fallback: 'codex' } } });
  await withCodex(w, WRITES);
  const limit = 'echo "Error: usage limit reached, try again in 1 second" >&2; exit 1';
  expect(causes(await w.run('t', byAttempt(limit, WORK)))).toEqual(['usage_limit', null]);
  await expect.poll(() => w.agentStatus('scripted')).toMatchObject({ paused: null });
  expect((await w.run('after')).attempts).toMatchObject([{ agent: 'scripted' }]);
});

test('the hand-over holds what the last agent was saying', async () => {
  const w = world({ agent: 'streaming', permissions: 'shell', agents: { streaming: { fallback: 'codex' } } });
  const codex = await withCodex(w, WRITES);
  const limit = stream.result("You've hit your usage limit", { is_error: true, total_cost_usd: 0 });
  const task = await w.run('t', stream.init() + stream.text('The parser is next.') + limit);
  expect(codex.requests[0]).toContain('The parser is next.');
  expect(task).toMatchObject({ state: 'done', cost_usd: null, known_cost_usd: null });
});

test('Codex reviews the work of another kind, and its rejection goes back to the worker', async () => {
  const w = world({ gate: { reviewer: 'codex', checks: checks('true') } });
  const reviewer = await withCodex(w, [{ says: verdict('fail', 'It lacks a test.') }, { says: verdict('pass') }]);
  expect(await w.run('t', WORK)).toMatchObject({ overall: 'PASS', retry_count: 1, reviews: [{ agent: 'codex' }, {}] });
  expect(JSON.parse(reviewer.requests[0]).text.format.schema.required).toEqual(['verdict', 'reason']);
  expect(w.read('t.2.prompt')).toContain('It lacks a test.');
});

test('Gemini CLI reviews the work of Codex, under the defaults, and no cost is shown as nothing', async () => {
  const w = world({ agent: 'codex', gate: { reviewer: 'gemini' } });
  await withCodex(w, [{ writes: { 'a.txt': 'a' } }, { says: 'Done.' }]);
  await withGemini(w, [{ says: ['It is sound.\n', verdict('pass')] }]);
  const { stderr } = await w.heeler('add', 'do it', '--id', 't');
  for (const name of ['codex', 'gemini']) expect(stderr).toContain(`${name}, which reports no cost`);
  expect(await w.ended('t')).toMatchObject({ state: 'done', cost_usd: null, reviews: [{ agent: 'gemini' }] });
  for (const text of await costTexts(w, 't'))
    expect([text.includes('unknown'), text.includes('$')]).toEqual([true, false]);
  expect((await w.json('stats')).total.cost_usd).toBeNull();
  expect((await w.json('status')).spent_today_usd).toBeNull();
  expect((await w.heeler('status')).stdout).toContain('unknown of $50.00');
});

test.each([
  [{ agent: 'codex' }, ['--budget-usd', '5'], 'codex reports no cost'],
  [{ agent: 'codex', budget_usd: 5 }, [], 'so budget_usd cannot be kept'],
  [{ agent: 'codex', daily_budget_usd: 50 }, [], 'so daily_budget_usd cannot be kept'],
  [{ agent: 'streaming', gate: { reviewer: 'gemini' } }, ['--budget-usd', '5'], 'gemini reports tokens but no cost'],
  [{ budget_usd: 5, agents: { scripted: { fallback: 'other' }, other: { fallback: 'codex' } } }, [], '[agents.codex]'],
])('%j %j is refused: %s', async (settings, flags, message) => {
  const w = world(settings);
  await withCodex(w, WRITES);
  expect(await w.heeler('add', 'do it', ...flags)).toMatchObject({
    status: 2,
    stderr: expect.stringContaining(message),
  });
  expect(await w.json('ls')).toEqual([]);
});

test('doctor does not pass an agent whose tasks a budget would refuse', async () => {
  const w = world({ daily_budget_usd: 20 });
  await withCodex(w, WRITES);
  const detail = expect.stringContaining('daily_budget_usd cannot be kept');
  expect(await w.json('doctor')).toContainEqual({ name: 'agent codex', status: 'warn', detail });
});

test('a budget that is set after the task was added stops it before it spends, until the agent is exempt', async () => {
  const settings = { agent: 'codex', permissions: 'shell' };
  const w = world(settings);
  const model = await withCodex(w, WRITES);
  await w.heeler('pause');
  await w.add('t');
  w.configure({ ...settings, budget_usd: 5 });
  await w.heeler('resume');
  expect(await w.ended('t')).toMatchObject({ reason: 'budget', detail: expect.stringContaining('outside_budgets') });
  expect(model.requests).toEqual([]);
  expect(await w.json('doctor')).toContainEqual(expect.objectContaining({ name: 'agent codex', status: 'fail' }));

  w.configure({ ...settings, budget_usd: 5, agents: { codex: { outside_budgets: true } } });
  await w.heeler('retry', 't');
  expect((await w.ended('t')).state).toBe('done');
});

test("a reviewer's key does not hold a subscription's work to the daily budget", async () => {
  const w = world();
  const command = ['/bin/sh', join(w.root, 'agent.sh')];
  const payer = { kind: 'claude', command, env: { ANTHROPIC_API_KEY: 'dummy' } };
  const settings = { agent: 'streaming', daily_budget_usd: 1, agents: { payer, codex: { outside_budgets: true } } };
  w.configure(settings);
  await w.run('dear', WORK + stream.result('Done.', { total_cost_usd: 2 }), '--agent', 'payer');
  expect((await w.json('status')).spent_today_usd).toBe(2);
  w.configure({ ...settings, gate: { reviewer: 'codex' } });
  await withCodex(w, [{ says: verdict('fail', 'Again.') }, { says: verdict('pass') }]);
  expect(await w.run('t', WORK + stream.result())).toMatchObject({ state: 'done', retry_count: 1, paid_by: 'api_key' });
});

test('someone who has only Codex is told the setting, and `init` writes it', async () => {
  const w = world();
  await withCodex(w, [{ says: 'Done.' }]);
  for (const path of [join(w.root, 'bin/claude'), join(w.home, 'config.toml')]) rmSync(path);
  symlinkSync('/usr/bin/git', join(w.root, 'bin/git'));
  w.env.PATH = join(w.root, 'bin');
  const agents = async () => (await w.json('doctor')).filter(({ name }) => name.startsWith('agent'));
  expect(await agents()).toMatchObject([
    { name: 'agent claude', status: 'fail', detail: expect.stringContaining('agent = "codex"') },
    { name: 'agent codex' },
  ]);
  expect(await w.json('init')).toMatchObject({ agent: 'codex' });
  expect(await agents()).toMatchObject([
    { name: 'agent codex', status: 'ok', detail: expect.stringContaining('cost is unknown') },
  ]);
});
