import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { opencodeBash, withOpencode } from '../support/acp.ts';
import { sandbox } from '../support/confined.ts';
import { world } from '../support/fixtures.ts';
import { withGemini } from '../support/gemini.ts';
import { isLongRun } from '../support/long.ts';
import type { Step } from '../support/mock-model.ts';
import type { Move } from '../support/mock-server.ts';
import { causes, type World } from '../support/world.ts';

test.runIf(sandbox)('opencode works by name, confined, and gemini --acp reviews it', async () => {
  const w = world({ gate: { reviewer: 'gemini-acp' }, agents: { opencode: { model: 'mock/other' } } });
  const worker = await withOpencode(w, [
    { tool: 'write', input: { filePath: 'a.txt', content: 'a' } },
    opencodeBash(`touch ${w.repo}/outside`),
    { text: 'Wrote it.' },
  ]);
  await withGemini(w, [{ says: ['Sound.\n', '{"verdict": "pass", "reason": ""}'] }]);
  expect(await w.run('t', undefined, '--agent', 'opencode')).toMatchObject({
    state: 'done',
    summary: 'Wrote it.',
    changed_files: ['a.txt'],
    attempts: [{ cost_usd: 0.0018, cost_is_estimate: false }],
    reviews: [{ agent: 'gemini-acp', cost_usd: 0.000325, cost_is_estimate: true }],
  });
  expect(JSON.parse(worker.requests[0]).model).toBe('other');
  expect(existsSync(join(w.repo, 'outside'))).toBe(false);
  expect(JSON.stringify(await w.json('audit', 't'))).toContain('a.txt');
});

async function firstDeath(w: World) {
  await w.add('t');
  await expect.poll(() => w.json('deaths'), { timeout: 150_000, interval: 500 }).not.toEqual([]);
  return (await w.json('deaths')).at(-1);
}

describe.runIf(isLongRun)('opencode', { timeout: 180_000 }, () => {
  const error = (status: number, message: string, headers = {}): Step => ({ status, type: 'error', message, headers });
  const brief = { 'retry-after-ms': '10' };

  test.each([
    ['auth', error(401, 'invalid x-api-key')],
    ['billing', error(400, 'Your credit balance is too low')],
    ['rate_limit', error(429, 'Rate limit exceeded', brief)],
    ['rate_limit', error(529, 'Overloaded', brief)],
    ['usage_limit', error(429, 'You have hit your usage limit', { 'retry-after': '7200' })],
    ['context_limit', error(400, 'prompt is too long: 300000 tokens > 200000 maximum')],
    ['error_crash', { text: 'No.', stopReason: 'refusal' }],
    ['tool_loop', opencodeBash('echo again')],
    ['heartbeat_stale', { stall: 'headers' }],
  ] as [string, Step][])('dies of %s after %j', async (cause, step) => {
    const w = world({ agent: 'opencode', watchdog: { stall_after: '15s', tool_timeout: '20s', max_deaths: 1 } });
    await withOpencode(w, [step]);
    expect(await firstDeath(w)).toMatchObject({ cause });
  });

  test('unconfined, it goes on after a denied command', async () => {
    const w = world({ agent: 'opencode', confine: false });
    await withOpencode(w, [
      opencodeBash('touch denied'),
      { tool: 'write', input: { filePath: 'a.txt', content: 'a' } },
      { text: 'Done.' },
    ]);
    const task = await w.run('t');
    expect([causes(task), task.changed_files]).toEqual([[null], ['a.txt']]);
  });
});

describe.runIf(isLongRun)('gemini --acp', { timeout: 180_000 }, () => {
  const error = (status: number, message: string): Move => ({ status, error: { code: status, message } });

  test.each([
    ['auth', error(401, 'Who are you?')],
    ['auth', error(400, 'API key not valid. Please pass a valid API key.')],
    ['rate_limit', error(429, 'Resource has been exhausted')],
    ['rate_limit', error(500, 'Something broke')],
    ['context_limit', error(400, 'The input token count (2000000) exceeds the maximum number of tokens allowed')],
    ['tool_loop', { shell: 'echo again' }],
  ] as [string, Move][])('dies of %s after %j', async (cause, move) => {
    const w = world({ agent: 'gemini-acp', watchdog: { max_deaths: 1 } });
    await withGemini(w, [move]);
    expect(await firstDeath(w)).toMatchObject({ cause });
  });

  test('with no key it is paused', async () => {
    const w = world({ agent: 'gemini-acp' });
    await withGemini(w, []);
    delete w.env.GEMINI_API_KEY;
    expect(await firstDeath(w)).toMatchObject({ cause: 'auth' });
  });
});
