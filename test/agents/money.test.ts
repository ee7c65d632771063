import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { calcPrice } from '@pydantic/genai-prices';
import { expect, onTestFinished, test } from 'vitest';
import { claude } from '../../src/execution/agents/claude/adapter.ts';
import { codex } from '../../src/execution/agents/codex/adapter.ts';
import table from '../../src/execution/agents/cost/prices.json' with { type: 'json' };
import { estimateUsd } from '../../src/execution/agents/cost/prices.ts';
import { gemini } from '../../src/execution/agents/gemini/adapter.ts';
import { stream, WORK, world } from '../support/fixtures.ts';

function homeWith(files: Record<string, object | string>): string {
  const home = mkdtempSync(join(tmpdir(), 'heeler-user-'));
  onTestFinished(() => rmSync(home, { recursive: true }));
  for (const [name, content] of Object.entries(files)) {
    mkdirSync(dirname(join(home, name)), { recursive: true });
    writeFileSync(join(home, name), typeof content === 'string' ? content : JSON.stringify(content));
  }
  return home;
}

test('the table gives the prices of its source, for short and long requests; `npm run prices` renews it', () => {
  for (const { id } of table.models.filter((model) => /^(claude|gpt|gemini)-/.test(model.id))) {
    for (const input of [50_000, 500_000]) {
      const usage = { input_tokens: input, cache_read_tokens: 20_000, output_tokens: 1_000 };
      const listed = calcPrice(usage, id)?.total_price;
      if (listed) expect(estimateUsd(id, { input, cacheRead: 20_000, output: 1_000 }, input), id).toBeCloseTo(listed);
    }
  }
});

test.each([
  ['claude-haiku-4-5-20251001', 1],
  ['us.anthropic.claude-sonnet-4-5-20250929-v1:0', 3],
  ['claude-opus-4-1@20250805', 15],
  ['openrouter/anthropic/Claude-Sonnet-4-5[1m]', 3],
  ['claude-sonnet-99', 2],
  ['a-model-of-my-own', 5],
])('a million tokens into %s cost $%d', (model, usd) => {
  expect(estimateUsd(model, { input: 1e6, output: 0 })).toBeCloseTo(usd);
});

const LOGIN = { '.claude/.credentials.json': { claudeAiOauth: {} } };

test.each([
  [{}, null],
  [LOGIN, 'subscription'],
  [{ '.claude.json': { oauthAccount: { billingType: 'stripe_subscription' } } }, 'subscription'],
  [{ '.claude.json': { oauthAccount: {} } }, 'unknown'],
  [{ ...LOGIN, '.claude.json': { primaryApiKey: 'dummy' } }, 'api_key'],
  [{ ...LOGIN, '.claude/settings.json': { apiKeyHelper: 'echo dummy' } }, 'api_key'],
  [{ ...LOGIN, '.claude/settings.json': '\ufeff{"env": {"ANTHROPIC_AUTH_TOKEN": "dummy"}}\r\n' }, 'api_key'],
  [{ ...LOGIN, 'project/.claude/settings.json': { env: { CLAUDE_CODE_USE_FOUNDRY: 1 } } }, 'api_key'],
  [{ ...LOGIN, '.claude/settings.json': { env: { CLAUDE_CODE_USE_BEDROCK: '0' } } }, 'subscription'],
])('with the files %j, Claude Code is paid by %s', (files, payer) => {
  const HOME = homeWith(files);
  expect(claude.payer({ HOME }, join(HOME, 'project'))).toBe(payer);
});

const chosen = (selectedType: string) => ({ '.gemini/settings.json': { security: { auth: { selectedType } } } });

test.each([
  ['codex', {}, false],
  ['codex', { '.codex/auth.json': { tokens: {} } }, true],
  ['codex', { '.codex/config.toml': 'cli_auth_credentials_store = "keyring"' }, true],
  ['codex', { '.codex/config.toml': 'model_provider = "a"\nmodel_providers.a.env_key = "A_KEY"' }, false],
  ['gemini', {}, false],
  ['gemini', chosen('oauth-personal'), false],
  ['gemini', chosen('gemini-api-key'), false],
  ['gemini', { ...chosen('oauth-personal'), '.gemini/oauth_creds.json': {} }, true],
  ['gemini', { '.gemini/.env': 'GEMINI_API_KEY=dummy' }, true],
])('%s with the files %j is logged in: %s', (name, files, isLoggedIn) => {
  const HOME = homeWith(files);
  expect({ codex, gemini }[name].loginAdvice({ HOME }, HOME) === null).toBe(isLoggedIn);
});

test('what no subscription is known to cover counts, extra usage too, and holds only what would spend', async () => {
  const w = world();
  const command = ['/bin/sh', join(w.root, 'agent.sh')];
  const planned = { kind: 'claude', command, env: { CLAUDE_CODE_OAUTH_TOKEN: 'dummy-token' } };
  w.configure({ agent: 'planned', daily_budget_usd: 1, agents: { planned } });
  const costs = (usd: number) => WORK + stream.text('Hello.') + stream.result('Done.', { total_cost_usd: usd });
  expect(await w.run('covered', costs(5))).toMatchObject({ paid_by: 'subscription' });
  expect(await w.run('unknown', costs(1), '--agent', 'streaming')).toMatchObject({ paid_by: null });
  expect(await w.add('held', costs(1), '--agent', 'streaming')).toMatchObject({ reason: 'budget' });

  const resetsAt = Math.ceil(Date.now() / 1000) + 3_600;
  const overage = { type: 'rate_limit_event', rate_limit_info: { status: 'rejected', isUsingOverage: true, resetsAt } };
  await w.add(
    'extra',
    `${stream.text('Covered.', { input_tokens: 1e6 })}${stream.text('Paid.', { input_tokens: 1e5 })}sleep 0.5; ${stream.event(overage)}sleep 600`,
  );
  await expect.poll(() => w.show('extra')).toMatchObject({ reason: 'budget', paid_by: 'extra_usage' });
  expect(await w.add('later', costs(1))).toMatchObject({ reason: 'budget' });
  expect((await w.json('status')).spent_today_usd).toBe(1.5);
  expect((await w.run('free', WORK, '--agent', 'scripted')).state).toBe('done');
});

test('a version that is too old is refused by doctor, and gets no task', async () => {
  const w = world();
  w.write({ claude: '#!/bin/sh\necho "$1" >>"$OUT/asked"; echo "2.1.99 (Claude Code)"' }, w.out);
  w.configure({ agent: 'claude', agents: { claude: { command: [join(w.out, 'claude')] } } });
  const detail = expect.stringMatching(/needs claude [\d.]+ or later, and this is 2\.1\.99/);
  expect(await w.json('doctor')).toContainEqual({ name: 'agent claude', status: 'fail', detail });
  await w.add('t');
  expect(await w.json('inbox', '--wait')).toMatchObject([{ kind: 'paused', text: detail }]);
  expect(new Set(w.lines('asked'))).toEqual(new Set(['--version']));
});
