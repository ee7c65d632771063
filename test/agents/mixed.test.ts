import { rmSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { withCodex } from '../support/codex.ts';
import { byAttempt, checks, stream, WORK, withModel, world } from '../support/fixtures.ts';
import { withGemini } from '../support/gemini.ts';
import { bash, type Step } from '../support/mock-model.ts';
import { causes } from '../support/world.ts';

const WRITES = [{ shell: 'echo x >"$HEELER_TASK_ID.txt"' }, { says: 'Done.' }];
const verdict = (word: string, reason = '') => JSON.stringify({ verdict: word, reason });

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
      { agent: 'codex', resumed: false, cost_usd: 0.0022 },
    ],
    paid_by: 'api_key',
  });
  expect(task).toMatchObject({ agent: 'claude', working_agent: 'codex' });
  expect((await w.json('stats')).by_agent.map(({ name, outcomes }) => [name, outcomes])).toEqual([
    ['claude', {}],
    ['codex', { PASS: 1 }],
  ]);
  expect(codex.requests[0]).toMatch(/do t.*An earlier attempt.*half\.txt.*usage_limit/);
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
  expect(task).toMatchObject({ state: 'done', cost_usd: 0.0022 });
});

test('Codex reviews the work of another kind, and its rejection goes back to the worker', async () => {
  const w = world({ gate: { reviewer: 'codex', checks: checks('true') } });
  const reviewer = await withCodex(w, [{ says: verdict('fail', 'It lacks a test.') }, { says: verdict('pass') }]);
  expect(await w.run('t', WORK)).toMatchObject({ overall: 'PASS', retry_count: 1, reviews: [{ agent: 'codex' }, {}] });
  expect(JSON.parse(reviewer.requests[0]).text.format.schema.required).toEqual(['verdict', 'reason']);
  expect(w.read('t.2.prompt')).toContain('It lacks a test.');
});

test('Gemini CLI reviews the work of Codex, under the defaults, and both are counted by an estimate', async () => {
  const w = world({ agent: 'codex', gate: { reviewer: 'gemini' } });
  await withCodex(w, [{ writes: { 'a.txt': 'a' } }, { says: 'Done.' }]);
  await withGemini(w, [{ says: ['It is sound.\n', verdict('pass')] }]);
  const { stderr } = await w.heeler('add', 'do it', '--id', 't');
  for (const name of ['codex', 'gemini'])
    expect(stderr).toContain(`${name}, up to $50 a day (daily_budget_usd), by an estimate`);
  expect(await w.ended('t')).toMatchObject({
    state: 'done',
    cost_is_estimate: true,
    attempts: [{ cost_usd: 0.0022 }],
    reviews: [{ agent: 'gemini', cost_usd: 0.000325 }],
  });
  for (const args of [['show', 't'], ['report', 't'], ['inbox']])
    expect((await w.heeler(...args)).stdout).toContain('$0.0025 (estimated)');
  expect((await w.json('status')).spent_today_usd).toBe(0.002525);
});

test.each([
  ['codex', withCodex],
  ['gemini', withGemini],
])('the daily budget stops %s in the middle of its turn, until the agent is exempt', async (agent, install) => {
  const settings = { agent, permissions: 'shell', daily_budget_usd: 0.0001 };
  const w = world(settings);
  await install(w, [{ shell: 'sleep 1' }, { shell: 'sleep 25' }, ...WRITES]);
  await w.add('t');
  expect(await w.json('inbox', '--wait')).toMatchObject([{ text: expect.stringContaining('paused (budget)') }]);
  await expect.poll(() => w.show('t')).toMatchObject({ reason: 'budget', attempts: [{ cause: 'budget' }] });
  expect(await w.add('next')).toMatchObject({ state: 'waiting', reason: 'budget' });
  await w.heeler('pause');
  w.configure({ ...settings, agents: { [agent]: { outside_budgets: true } } });
  expect(await w.show('next')).toMatchObject({ reason: 'paused' });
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
    { name: 'agent codex', status: 'ok', detail: expect.stringContaining('by an estimate') },
  ]);
});
