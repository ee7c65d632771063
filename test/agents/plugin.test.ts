import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { expect, test } from 'vitest';
import { execute } from '../../src/platform/system/execute.ts';
import { checks, withModel, world } from '../support/fixtures.ts';
import { bash, type Step, write } from '../support/mock-model.ts';
import * as services from '../support/services.ts';
import { CLI, type World } from '../support/world.ts';

const heeler = (name: string, input: object): Step => ({ tool: `mcp__plugin_heeler_heeler__${name}`, input });

/** The real Claude Code, headless, with its input held open as an idle orchestrator's is. */
function startClaude(w: World, prompt: string, { args = [] as string[], env = {} } = {}) {
  const flags = [
    '-p',
    '--input-format',
    'stream-json',
    '--output-format',
    'stream-json',
    '--verbose',
    '--permission-mode',
    'acceptEdits',
  ];
  const child = spawn('claude', [...flags, '--allowedTools', 'Bash,mcp__plugin_heeler_heeler', ...args], {
    cwd: w.repo,
    env: { ...w.env, ...env },
  });
  const claude = { child, output: '', exited: once(child, 'exit') };
  child.stdout.on('data', (chunk) => {
    claude.output += chunk;
  });
  child.stdin.write(`${JSON.stringify({ type: 'user', message: { role: 'user', content: prompt } })}\n`);
  return claude;
}

test('the plugin is valid, and installing it is repeatable and touches nothing else', async () => {
  const w = world();
  const settings = '{ "model": "mine" } ';
  w.write({ '.claude/settings.json': settings, '.claude/skills/mine/SKILL.md': '' }, w.env.HOME);
  const [{ file }] = [await w.json('install', 'claude'), await w.json('install', 'claude')];
  for (const plugin of [file, join(dirname(CLI), '../plugin')]) {
    const { exit, stdout } = await execute('claude', ['plugin', 'validate', '--strict', plugin], {
      cwd: w.repo,
      env: w.env,
    });
    expect(exit, stdout.toString()).toBe(0);
  }
  for (const _ of [1, 2]) expect((await w.heeler('uninstall', 'claude')).status).toBe(0);
  const kept = [readFileSync(join(w.env.HOME, '.claude/settings.json'), 'utf8'), existsSync(join(file, '../mine'))];
  expect([existsSync(file), ...kept]).toEqual([false, settings, true]);
  w.write({ 'SKILL.md': 'my own' }, file);
  expect((await w.heeler('install', 'claude')).status).toBe(1);
});

test('an orchestrator hands out two tasks, idles, is woken, is killed, is escalated past, and acknowledges', {
  timeout: 120_000,
}, async () => {
  const [chat, phone] = [await services.webhook(), await services.webhook()];
  const notify = [
    { kind: 'webhook', url: chat.url },
    { kind: 'webhook', url: phone.url, escalation: true },
  ];
  const w = world({
    agent: 'claude',
    permissions: 'shell',
    gate: { max_failures: 1 },
    notify,
    notices: { remind_after: '3s', max_reminders: 1 },
  });
  await w.heeler('install', 'claude');
  const orchestrator = {
    steps: [
      heeler('add', { id: 'good', prompt: 'WORKER', check: 'test -f out.txt' }),
      heeler('add', { id: 'bad', prompt: 'WORKER', check: 'false' }),
    ],
    requests: [] as string[],
  };
  await withModel(w, (request) => {
    if (request.includes('working unattended under heeler')) {
      return request.includes('"tool_result"')
        ? { text: 'Done.' }
        : bash('while [ ! -e "$OUT/go" ]; do sleep 0.1; done; touch out.txt');
    }
    orchestrator.requests.push(request);
    return orchestrator.steps.shift() ?? { text: 'Idle.' };
  });

  const first = startClaude(w, 'Hand out the work.');
  await expect.poll(() => first.output).toContain('"type":"result"');
  expect((await w.json('ls')).map(({ id, state }) => `${id} ${state}`)).toEqual(['good running', 'bad running']);
  expect(orchestrator.requests).toHaveLength(3);

  w.open('go');
  await expect.poll(() => orchestrator.requests.at(-1)).toMatch(/good done \(PASS\)/);
  await expect.poll(() => orchestrator.requests.at(-1)).toMatch(/bad escalated \(max_failures\)/);
  // It was not asked again until there was news.
  expect(orchestrator.requests[3]).toMatch(/good done|bad escalated/);
  first.child.kill('SIGKILL');
  const idsOn = (service, occasion: string) =>
    service.accepted
      .filter(({ body }) => body.occasion === occasion)
      .flatMap(({ body }) => body.notices.map(({ task_id }) => task_id))
      .sort();
  await expect.poll(() => idsOn(phone, 'escalation')).toEqual(['bad', 'good']);
  expect(idsOn(chat, 'reminder')).toEqual(['bad', 'good']);

  orchestrator.steps.push(heeler('ack', { ids: ['good', 'bad'] }));
  const before = orchestrator.requests.length;
  const second = startClaude(w, 'What did I miss?');
  await expect.poll(() => w.json('inbox')).toEqual([]);
  expect(orchestrator.requests[before]).toMatch(/\[n-\d\] good done/);
  second.child.stdin.end();
  await second.exited;
});

test('a plain headless orchestrator is woken, acknowledges, and exits', async () => {
  const w = world();
  w.script('t', 'sleep 1; touch t.txt');
  const model = await withModel(w, [
    heeler('add', { id: 't', prompt: 'x' }),
    { text: 'Idle.' },
    heeler('ack', { ids: ['t'] }),
    { text: 'All done.' },
  ]);
  const args = ['-p', '--plugin-dir', join(dirname(CLI), '../plugin'), '--allowedTools', 'mcp__plugin_heeler_heeler'];
  expect((await execute('claude', args, { cwd: w.repo, env: w.env, input: 'Go.' })).exit).toBe(0);
  expect(model.requests[2]).toContain('[n-1] t done');
  expect(await w.json('inbox')).toEqual([]);
});

test('a wake that Claude Code drops at its cap on blocked stops is not delivered', async () => {
  const w = world();
  await w.heeler('install', 'claude');
  w.script('late', 'gate go; touch late.txt');
  const add = bash('heeler add x --id early; heeler add x --id late');
  const model = await withModel(w, (request, index) => {
    if (request.includes('early done')) w.open('go');
    return index === 0 ? add : { text: 'Noted.' };
  });
  const env = { ...w.env, CLAUDE_CODE_STOP_HOOK_BLOCK_CAP: '1' };
  await execute('claude', ['-p', '--allowedTools', 'Bash'], { cwd: w.repo, env, input: 'Go.' });
  expect(model.requests.join()).not.toContain('late done');
  expect((await w.json('inbox')).map(({ state }) => state)).toEqual(['delivered', 'pending']);
});

test('a Claude Code that heeler did not start is warned, reminded, gated and audited', async () => {
  const w = world({ gate: { checks: checks('grep right a.txt') } });
  await w.heeler('install', 'claude');
  await w.heeler('up');
  const miss = { tool: 'Edit', input: { file_path: 'a.txt', old_string: 'absent', new_string: 'x' } };
  const model = await withModel(w, [
    write('a.txt', 'wrong'),
    miss,
    miss,
    miss,
    { text: 'Finished.' },
    bash('heeler done'),
    write('a.txt', 'right'),
    bash('heeler done'),
    { text: 'Bye.' },
  ]);
  const claude = startClaude(w, 'Task ID: task-7.1\nWrite a.txt.');
  await expect
    .poll(() => w.json('inbox'))
    .toMatchObject([{ task_id: 'task-7', text: expect.stringContaining('done (PASS)') }]);
  claude.child.stdin.end();
  await claude.exited;
  expect(model.requests.findIndex((request) => request.includes('three edits in a row'))).toBe(4);
  expect(model.requests[5]).toContain('you have not claimed completion of task-7');
  expect(model.requests[6]).toContain('FAIL: the gate has failed 1x');
  expect((await w.json('audit', 'task-7')).map(({ tool, outcome }) => `${tool} ${outcome}`)).toEqual([
    'Write ok',
    ...Array(3).fill('Edit failed'),
    'Write ok',
  ]);
});

test('an orchestrator whose turn ends in an API error is still woken', async () => {
  const w = world();
  await w.heeler('install', 'claude');
  w.script('t', 'gate go; touch t.txt');
  const broke = { status: 400, type: 'invalid_request_error', message: 'Your credit balance is too low' };
  const model = await withModel(w, [heeler('add', { id: 't', prompt: 'x' }), broke, { text: 'Awake.' }]);
  const claude = startClaude(w, 'Go.');
  await expect.poll(() => claude.output).toContain('"type":"result"');
  w.open('go');
  await expect.poll(() => model.requests.at(-1), { timeout: 10_000 }).toContain('[n-1] t done');
});
