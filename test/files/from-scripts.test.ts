import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { cokacdir } from '../support/cokacdir.ts';
import { world } from '../support/fixtures.ts';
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
  expect(memory.read('retrospectives/dev1.1.md')).toContain('## 세션 통계');
});
