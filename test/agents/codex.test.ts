import { existsSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { longestLoop } from '../../src/core/watchdog/loops.ts';
import { isSignOfLife } from '../../src/core/watchdog/signal.ts';
import { codex } from '../../src/execution/agents/codex/adapter.ts';
import { sandboxAdvice } from '../../src/execution/agents/codex/sandbox.ts';
import { withCodex } from '../support/codex.ts';
import { world } from '../support/fixtures.ts';
import type { Move } from '../support/mock-server.ts';
import { replay } from '../support/replay.ts';
import { causes, kill } from '../support/world.ts';

const SETTINGS = { agent: 'codex', permissions: 'shell' };
const sandboxed = test.skipIf(await sandboxAdvice({ PATH: '/usr/bin:/bin' }));

test('edits and commands are audited, and a resumed conversation counts its tokens once', async () => {
  const w = world(SETTINGS);
  const model = await withCodex(w, [
    { writes: { 'a.txt': 'a', '한글.txt': 'b' } },
    { shell: `git push "it's $nowhere"` },
    { says: 'First.' },
    { shell: 'echo c >c.txt' },
    { says: 'Second.' },
  ]);
  expect(await w.run('t', undefined, '--check', 'test -e c.txt')).toMatchObject({
    overall: 'PASS',
    attempts: [{ tokens: { input: 300, output: 60 } }, { resumed: true, tokens: { input: 200, output: 40 } }],
  });
  expect(model.requests.at(-1)).toMatch(/unattended under heeler.*First\./);
  expect(await w.json('audit', 't')).toEqual(
    expect.arrayContaining(
      [
        { tool: 'apply_patch', file: 'a.txt', outcome: 'ok' },
        { tool: 'apply_patch', file: '한글.txt', outcome: 'ok' },
        { tool: 'shell', command: `git push "it's $nowhere"`, outcome: 'failed' },
      ].map((record) => expect.objectContaining(record)),
    ),
  );
});

test('a conversation that it has lost is begun again, at no cost in deaths', async () => {
  const w = world({ ...SETTINGS, watchdog: { max_deaths: 1 }, agents: { codex: { model: 'chosen' } } });
  const model = await withCodex(w, [
    { shell: 'touch a.txt' },
    { says: 'Done.' },
    { shell: 'touch b.txt' },
    { says: 'Done.' },
  ]);
  await w.run('t', undefined, '--check', 'rm -rf "$HOME"/.codex/sessions "$HOME"/.codex/*.sqlite*; test -e b.txt');
  expect(await w.show('t')).toMatchObject({
    overall: 'PASS',
    attempts: [{}, { resumed: true, cause: 'error_crash' }, { resumed: false }],
  });
  expect(model.requests.at(-1)).toMatch(/"model":"chosen".*do t/);
});

sandboxed('unconfined, it writes in its worktree and the package caches alone, resumed or not', async () => {
  const w = world({ agent: 'codex', confine: false });
  w.write({ '.npm/index': '' }, w.env.HOME);
  const tries = (name: string) => [
    { shell: `touch ${name} "$HOME/.npm/${name}"; touch "$OUT/${name}"` },
    { says: 'Done.' },
  ];
  await withCodex(w, [...tries('first'), ...tries('second')]);
  const task = await w.run('t', undefined, '--check', 'test -e second');
  expect(task).toMatchObject({ overall: 'PASS', changed_files: ['first', 'second'] });
  for (const name of task.changed_files) {
    expect([existsSync(join(w.env.HOME, '.npm', name)), existsSync(join(w.out, name))]).toEqual([true, false]);
  }
});

sandboxed('`heeler blocked` gets out of its own sandbox', async () => {
  const w = world({ agent: 'codex', confine: false });
  await withCodex(w, [{ shell: 'heeler blocked "Which one?"' }, { says: 'I asked.' }]);
  expect(await w.run('t')).toMatchObject({ reason: 'blocked', detail: 'The agent asks: Which one?' });
});

sandboxed('exit 0 with every write refused escalates with the line that would allow it', async () => {
  const w = world({ agent: 'codex', confine: false });
  await withCodex(w, [{ writes: { [join(w.out, 'x')]: 'x' } }, { says: 'Done.' }]);
  expect(await w.run('t')).toMatchObject({ state: 'escalated', reason: 'permission_denied' });
  expect((await w.json('inbox'))[0].text).toContain('permissions = "shell"');
});

sandboxed('killed outside git, it leaves none of its placeholders', async () => {
  const w = world({ agent: 'codex', confine: false, watchdog: { max_deaths: 1 } });
  rmSync(join(w.repo, '.git'), { recursive: true });
  await withCodex(w, [{ shell: 'touch ready; sleep 600' }]);
  await w.add('t');
  await expect.poll(() => existsSync(join(w.repo, 'ready'))).toBe(true);
  kill((await w.show('t')).live.pid);
  expect((await w.ended('t')).changed_files).toEqual(['ready']);
  expect(['.git', '.codex', '.agents', '.aws'].filter((name) => existsSync(join(w.repo, name)))).toEqual([]);
});

test.each([
  ['hours', 2 * 3_600],
  ['days', 3 * 86_400],
])('a usage limit pauses it for %s, to the end of the minute that it names in its own time zone', async (_, wait) => {
  const w = world(SETTINGS);
  const reset = Math.floor(Date.now() / 60_000) * 60 + wait;
  await withCodex(w, [
    { status: 429, error: { type: 'usage_limit_reached', plan_type: 'plus', resets_at: reset - 30 } },
  ]);
  await w.heeler('up');
  await w.start(['add', 'do it', '--id', 't'], { env: { TZ: 'Asia/Seoul' } }).outcome;
  await expect
    .poll(() => w.show('t'))
    .toMatchObject({ reason: 'usage_limit', resume_at: new Date(reset * 1000).toISOString() });
});

test.each<[string, Move, object?]>([
  ['billing', { status: 429, error: { type: 'insufficient_quota', code: 'insufficient_quota' } }],
  ['rate_limit', { status: 429, error: { code: 'rate_limit_exceeded' } }],
  ['rate_limit', { status: 500, error: { message: 'oops' } }],
  ['context_limit', { error: { code: 'context_length_exceeded', message: 'too much' } }],
  ['error_crash', { status: 400, error: { message: 'the request is malformed' } }],
  ['network', {}, { base_url: 'http://127.0.0.1:1' }],
  ['auth', {}, { env_key: 'NOT_SET' }],
])('it dies of %s on %j %j', async (cause, move, provider) => {
  const w = world(SETTINGS);
  await withCodex(w, [move], provider);
  await w.add('t');
  await expect.poll(async () => causes(await w.show('t'))[0]).toBe(cause);
});

test('it exits 1 when it is sent SIGTERM, which is no crash, and its tokens are counted once', async () => {
  const w = world({ agent: 'codex', permissions: 'full' });
  await withCodex(w, [{ shell: 'touch a.txt; echo 1 >"$OUT/ready"; sleep 600' }, { says: 'Done.' }]);
  await w.add('t');
  await expect.poll(() => w.read('ready')).toBe('1\n');
  kill((await w.show('t')).live.pid, 'SIGTERM');
  expect((await w.ended('t')).attempts).toMatchObject([
    { cause: 'process_gone', tokens: { input: 100 }, cost_usd: 0.0011 },
    { cause: null, resumed: true, tokens: { input: 100 }, cost_usd: 0.0011 },
  ]);
});

test('retries are no sign of life, and a stall made of them has their cause', async () => {
  const { signals, seen } = await replay(codex, [
    { type: 'error', message: 'Reconnecting... 2/5 (exceeded retry limit, last status: 429 Too Many Requests)' },
    { type: 'item.completed', item: { id: 'item_0', type: 'error', message: 'Falling back to HTTPS' } },
  ]);
  expect([signals.some(isSignOfLife), seen.trouble?.cause]).toEqual([false, 'rate_limit']);
});

test('a command that repeats is a loop, and many patches to one file are not', async () => {
  const repeats = async (item: object) => {
    const events = Array.from({ length: 10 }, (_, id) => ({ type: 'item.completed', item: { id: `${id}`, ...item } }));
    return longestLoop((await replay(codex, events)).seen.histories[0].calls).repeats;
  };
  expect(await repeats({ type: 'command_execution', command: 'ls', aggregated_output: 'a' })).toBe(10);
  expect(await repeats({ type: 'file_change', changes: [{ path: 'a.txt' }] })).toBe(1);
});

test.each([
  [{}, null],
  [{ 'auth.json': '{"tokens":{}}' }, 'subscription'],
  [{ 'auth.json': '{"OPENAI_API_KEY":"dummy"}' }, 'api_key'],
  [{ 'auth.json': '{"tokens":{}}', 'config.toml': 'model_provider="p"\nmodel_providers.p.env_key="K"' }, 'api_key'],
  [{ 'config.toml': '[' }, null],
])('with the files %j, the payer is %s', (files, payer) => {
  const w = world();
  w.write(files, w.out);
  expect(codex.payer({ CODEX_HOME: w.out })).toBe(payer);
});
