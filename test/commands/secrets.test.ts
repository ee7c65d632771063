import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { WORK, world } from '../support/fixtures.ts';

const KEY = 'ghp_0123456789abcdefghijklmn';

test('a secret in a check or the set-up is used, and neither stored nor shown', async () => {
  const w = world({ setup: `echo ${KEY} >>"$OUT/setup"` });
  w.env.API_TOKEN = 'plain-looking';
  const check = 'echo plain-looking >>"$OUT/check"';
  expect(await w.run('t', WORK, '--check', check)).toMatchObject({ overall: 'PASS' });
  // Nothing says any longer that it is a secret.
  delete w.env.API_TOKEN;
  await w.json('retry', 't');
  expect(await w.ended('t')).toMatchObject({ overall: 'PASS', attempts: [{}, {}] });
  expect(w.lines('check')).toEqual(['plain-looking', 'plain-looking']);
  expect(new Set(w.lines('setup'))).toEqual(new Set([KEY]));

  const commands = [
    ['show', 't', '--json'],
    ['report', 't'],
    ['logs', 't'],
    ['inbox', '--all'],
  ];
  const shown = await Promise.all(commands.map(async (args) => (await w.heeler(...args)).stdout));
  const stored = readdirSync(w.home)
    .filter((name) => name.startsWith('heeler.db'))
    .map((name) => readFileSync(join(w.home, name), 'latin1'));
  expect(shown[0]).toContain('echo [masked]');
  for (const text of [...shown, ...stored]) expect(/plain-looking|ghp_0/.test(text)).toBe(false);
});

test('checks that differ only in their secrets are both run', async () => {
  const w = world();
  const flags = [`${KEY}1`, `${KEY}2`].flatMap((key) => ['--check', `echo ${key} >>"$OUT/check"`]);
  const task = await w.run('t', WORK, ...flags);
  expect(new Set(task.checks.map(({ run }) => run)).size).toBe(2);
  expect(w.lines('check')).toEqual([`${KEY}1`, `${KEY}2`]);
});

test('the agent is told its checks as they were written', async () => {
  const w = world({ agent: 'streaming' });
  const script = 'while [ "$1" != --append-system-prompt-file ]; do shift; done; cp "$2" "$OUT/rules"; gate go';
  await w.add('t', script, '--check', `true ${KEY}`);
  await expect.poll(() => w.read('rules')).toContain(`true ${KEY}`);
});

test('the merge queue runs each such check of a batch', async () => {
  const w = world({ setup: `true ${KEY}` });
  const tasks = ['a', 'b', 'c'].map((id) => ({ id, prompt: id, check: `echo ${KEY}${id} >>"$OUT/check"` }));
  expect((await w.plan('run', tasks, '--merge')).status).toBe(0);
  expect(w.lines('check').length).toBeGreaterThan(3);
  expect(new Set(w.lines('check'))).toEqual(new Set(tasks.map(({ id }) => KEY + id)));
});
