import { chmodSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { cokacdir } from '../support/cokacdir.ts';
import { WORK, world } from '../support/fixtures.ts';
import { memoryOf } from '../support/memory.ts';

const page = readFileSync(join(import.meta.dirname, '../../docs/from-scripts.md'), 'utf8');
const block = (start: string) =>
  page
    .split('```')
    .find((text) => text.startsWith(start))
    ?.replace(/.*\n/, '') as string;

test("the guide's settings, saved on Windows, run eight teams on their own bots and wake the orchestrator", async () => {
  const w = world();
  const onWindows = (text: string) => `\ufeff${text.replaceAll('\n', '\r\n')}`;
  const keys = block('sh\nCOKACDIR_KEY').match(/\d{16}/g) as string[];
  w.write({ 'config.toml': onWindows(block('toml')), 'keys.env': onWindows(block('sh\nCOKACDIR_KEY')) }, w.home);
  const teams = [1, 2, 3, 4, 5, 6, 7, 8].map((n) => `dev${n}`);
  for (const team of teams) w.write({ [`workspace/${team}/check.sh`]: '#!/bin/sh\ntest -e work.txt\n' }, w.env.HOME);
  const memory = memoryOf(w, join(w.env.HOME, 'workspace/memory'));
  const server = cokacdir(w, { keys });
  const team = `id=$(sed -n 's/^Task ID: //p'); cd ~/workspace; [ -z "$id" ] || touch "\${id%.1}/work.txt" "memory/events/$id.done"`;
  server.agent = ['sh', '-c', team];

  const findings = await w.json('doctor');
  expect(findings.filter(({ status }) => status === 'fail')).toEqual([]);
  expect(findings.filter(({ name }) => name.startsWith('team '))).toHaveLength(8);
  const tasks = teams.map((name) => ({ id: `${name}.1`, team: `${name}-team`, prompt: '일하세요' }));
  const { stdout } = await w.plan('run', tasks, '--json');
  expect(JSON.parse(stdout).map(({ overall }) => overall)).toEqual(Array(8).fill('PASS'));
  for (const [index, name] of teams.entries())
    expect(server.runs.find(({ key }) => key === keys[index])?.prompt).toContain(`Task ID: ${name}.1`);
  await expect.poll(() => server.runs.find(({ key }) => key === keys[8])?.prompt).toContain('done (PASS)');
  await expect.poll(() => memory.read('retrospectives/dev1.1.md')).toContain('## 세션 통계');
});

test('doctor names each slip in following the guide, shows no key, and is content once they are fixed', async () => {
  const w = world();
  const keys = block('sh\nCOKACDIR_KEY');
  const slips = keys
    .replace(/DEV2=.*/, 'DEV2=123456789:the-token')
    .replace(/DEV3=.*/, 'DEV3=0000000000000004')
    .replace(/DEV5=.*/, 'DEV5=0000000000000009');
  w.write({ 'config.toml': block('toml'), 'keys.env': slips }, w.home);
  chmodSync(join(w.home, 'keys.env'), 0o644);
  cokacdir(w);
  for (const n of [1, 2, 3, 4, 5, 6, 7]) w.write({ [`workspace/dev${n}/check.sh`]: '' }, w.env.HOME);
  const complaints = async () =>
    (await w.json('doctor'))
      .filter(({ name, status }) => status !== 'ok' && name !== 'agent claude')
      .map(({ name, status, detail }) => `${status} ${name}: ${detail}`);
  const found = await complaints();
  expect(found).toEqual(
    [
      /^warn env_file: .*chmod 600/,
      /^warn channels: .*page-me is not installed/,
      /^warn plugin: .*heeler install claude/,
      /^warn team dev2-team: its key is not 16 hex digits/,
      /^warn team dev3-team: .* of dev4-team/,
      /^warn team dev4-team: .* of dev3-team/,
      /^warn team dev5-team: .* of the orchestrator/,
      /^fail team dev8-team: .*dev8, which does not exist/,
    ].map((pattern) => expect.stringMatching(pattern)),
  );
  expect(found.join()).not.toMatch(/the-token|0000000/);

  w.write({ 'keys.env': keys }, w.home);
  chmodSync(join(w.home, 'keys.env'), 0o600);
  w.write({ 'workspace/dev8/check.sh': '', 'bin/page-me': '#!/bin/sh\n' }, w.env.HOME);
  await w.heeler('install', 'claude');
  expect(await complaints()).toEqual([]);
});

test("the scripts' way to ask for rework, a later attempt's id, is refused and not swallowed", async () => {
  const w = world();
  w.script('task-6', WORK);
  await w.json('add', 'x', '--id', 'task-6.1');
  await w.ended('task-6');
  for (const prompt of ['x', 'y'])
    expect(await w.heeler('add', prompt, '--id', 'task-6.2')).toMatchObject({
      status: 2,
      stderr: expect.stringContaining('heeler retry task-6 --note'),
    });
  for (const id of ['task-6', 'task-6.1']) expect((await w.heeler('add', 'x', '--id', id)).status).toBe(0);
});
