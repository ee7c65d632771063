import { chmodSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { WORK, world } from '../support/fixtures.ts';
import { KEYS, KEYS_FILE, SETTINGS, usersMachine } from './guide.ts';

test("the guide's settings, saved on Windows, run eight teams on their own bots and wake the orchestrator", async () => {
  const w = world();
  const onWindows = (text: string) => `\ufeff${text.replaceAll('\n', '\r\n')}`;
  w.write({ 'config.toml': onWindows(SETTINGS), 'keys.env': onWindows(KEYS_FILE) }, w.home);
  const teams = [1, 2, 3, 4, 5, 6, 7, 8].map((n) => `dev${n}`);
  const { server, memory } = usersMachine(w);
  const team = `id=$(sed -n 's/^Task ID: //p'); [ -z "$id" ] || touch work.txt "../memory/events/$id.done"`;
  server.agent = ['sh', '-c', team];

  const findings = await w.json('doctor');
  expect(findings.filter(({ status }) => status === 'fail')).toEqual([]);
  expect(findings.filter(({ name }) => name.startsWith('team '))).toHaveLength(8);
  const tasks = teams.map((name) => ({ id: `${name}.1`, team: `${name}-team`, prompt: '일하세요' }));
  const { stdout } = await w.plan('run', tasks, '--json');
  expect(JSON.parse(stdout).map(({ overall }) => overall)).toEqual(Array(8).fill('PASS'));
  for (const [index, name] of teams.entries())
    expect(server.runs.find(({ key }) => key === KEYS[index])?.prompt).toContain(`Task ID: ${name}.1`);
  await expect.poll(() => server.runs.find(({ key }) => key === KEYS[8])?.prompt).toMatch(/^dev\d\.1.* 종료/);
  await expect.poll(() => memory.read('retrospectives/dev1.1.md')).toContain('## 세션 통계');
});

test('doctor names each slip in following the guide and each leftover, shows no key, and is content once they are fixed', async () => {
  const w = world();
  const slips = KEYS_FILE.replace(/DEV2=.*/, 'DEV2=123456789:the-token')
    .replace(/DEV3=.*/, 'DEV3=0000000000000004')
    .replace(/DEV5=.*/, 'DEV5=0000000000000009');
  w.write({ 'config.toml': SETTINGS, 'keys.env': slips }, w.home);
  chmodSync(join(w.home, 'keys.env'), 0o644);
  usersMachine(w);
  const remove = (...paths: string[]) => {
    for (const path of paths) rmSync(join(w.env.HOME, path), { recursive: true });
  };
  remove('workspace/dev8', 'workspace/anu', 'bin/page-me');
  const hooks = (...commands: string[]) =>
    JSON.stringify({ hooks: { PostToolUse: [{ hooks: commands.map((command) => ({ type: 'command', command })) }] } });
  const leftovers = {
    'workspace/dev1/.task_id': '\ufefftask-799.1\r\n',
    'workspace/dev2/.bot-team': 'dev22',
    '.claude/settings.json': `\ufeff${hooks('bash "$HOME/hooks/after.sh"', 'prettier --write', 'heeler hook')}`,
    'workspace/dev3/.claude/settings.local.json': '{ "disableAllHooks": true }',
    crontab: '# * * * * * ~/hooks/after.sh\n*/2 * * * * ~/hooks/after.sh >/dev/null\n0 3 * * * ~/backup.sh\n',
    '.config/systemd/user/timers.target.wants/watcher.timer': '',
  };
  const scripts = {
    'hooks/after.sh': 'date >>~/workspace/memory/logs/audit-trail.jsonl',
    '.config/systemd/user/watcher.service': '[Service]\nExecStart=/bin/sh %h/hooks/after.sh\n',
    'workspace/dev4/.bot-team': 'dev4',
  };
  w.write({ ...leftovers, ...scripts }, w.env.HOME);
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
      /^warn orchestrator: .*anu, which does not exist/,
      /^warn .task_id: .*dev1\/.task_id .* task-799.1: delete it/,
      /^warn .bot-team: .*dev22, which has no checks/,
      /^warn hooks: .*settings.json still runs bash .*after.sh.*take that hook out/,
      /^warn hooks: .*dev3.*take disableAllHooks out/,
      /^warn scripts: cron still runs \*\/2 .*crontab -e/,
      /^warn scripts: .*disable --now watcher.timer/,
    ].map((pattern) => expect.stringMatching(pattern)),
  );
  expect(found.join()).not.toMatch(/the-token|0000000/);

  w.write({ 'keys.env': KEYS_FILE }, w.home);
  remove(...Object.keys(leftovers));
  chmodSync(join(w.home, 'keys.env'), 0o600);
  w.write(
    { 'workspace/dev8/check.sh': '', 'workspace/anu/on-notice.md': '', 'bin/page-me': '#!/bin/sh\n' },
    w.env.HOME,
  );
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
