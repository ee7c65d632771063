import { join } from 'node:path';
import { expect, test } from 'vitest';
import { checkWakePrompt, fillWakePrompt } from '../../src/platform/config/wake-prompt.ts';
import { KEYS, teams } from '../support/cokacdir.ts';
import { withModel } from '../support/fixtures.ts';
import { bash } from '../support/mock-model.ts';

const ANU = { key: KEYS.COKACDIR_KEY_ANU, chat: '42' };
const CHANNEL = { kind: 'cokacdir', chat_id: 42 };

test('the channel wakes the orchestrator, which is bound by no id that it is told, and acknowledges', async () => {
  const { w, server, memory } = teams({ notify: [CHANNEL] });
  await w.heeler('install', 'claude');
  const model = await withModel(w, [bash(`touch ${memory.dir}/events/t.done.clear`), { text: 'Seen.' }]);
  await w.run('t', `touch a.txt; echo 'Task ID: quoted-1'; yes 완료 | head -1000`);
  await expect.poll(() => w.json('inbox')).toEqual([]);
  expect(server.runs.map(({ key }) => key)).toEqual([KEYS.COKACDIR_KEY_ANU]);
  expect(model.requests[0]).toMatch(/\[n-1\] t done.*Task ID: quoted-1/);
  expect((await w.json('ls')).map(({ id }) => id)).toEqual(['t']);
});

test('on 0.4.92 too it is never held, not even by its own `heeler wait`', async () => {
  const { w, server } = teams({ notify: [CHANNEL] }, { version: '0.4.92' });
  Object.assign(server, { isUp: false, settleMs: 0 });
  await w.heeler('install', 'claude');
  const model = await withModel(w, [
    bash('heeler run x --id t --team dev1-team'),
    { text: 'Sent.' },
    { text: 'Here.' },
  ]);
  const answers = await Promise.all([server.say(ANU, 'Hand it out.'), server.say(ANU, 'Are you there?')]);
  expect(answers.map(({ response }) => response)).toEqual(['Sent.', 'Here.']);
  expect(model.requests[1]).toContain('End your turn');
  expect(await w.show('t')).toMatchObject({ state: 'running' });
});

test('one wake waits at a time, and tells of each open notice once, even if a withdrawn one starts', async () => {
  const { w, server, memory } = teams({ notify: [{ ...CHANNEL, prompt: '{tasks} 끝. ~/done.md 대로: {reports}' }] });
  Object.assign(server, { isUp: false, settleMs: 0 });
  await w.heeler('install', 'claude');
  const model = await withModel(w, [{ text: 'Awake.' }]);
  await w.heeler('up');
  const prompts = () => server.waiting().map(({ prompt }) => prompt.split('\n')[0]);
  const report = join(memory.dir, 'reports/a.1.md');
  memory.write({ 'reports/a.1.md': 'Did it.', 'events/a.1.done': '' });
  await expect.poll(prompts).toEqual([`a.1 끝. ~/done.md 대로: ${report}`]);
  const [first] = server.waiting();
  // A daemon that dies before it has noted the wake leaves those notices to the next wake alone.
  await expect.poll(() => w.show('a')).toMatchObject({ notices: [{ state: 'delivered' }] });
  await w.killDaemon();
  memory.write({ 'events/b.done': '' });
  await expect.poll(prompts).toEqual([`a.1, b 끝. ~/done.md 대로: ${report}`]);

  // In a group chat, the first was in line already.
  await server.start(first);
  expect(model.requests).toEqual([expect.stringContaining(`Report: ${report}`)]);
  await expect.poll(prompts).toEqual(['b 끝. ~/done.md 대로: -']);
  const [second] = server.waiting();
  memory.write({ 'events/c.done': '' });
  await expect.poll(prompts).toEqual(['b, c 끝. ~/done.md 대로: -']);
  memory.write({ 'events/b.done.clear': '' });
  await expect.poll(prompts).toEqual(['c 끝. ~/done.md 대로: -']);
  await server.start(second);
  expect(model.requests).toHaveLength(1);
  await w.heeler('ack', 'c');
  await expect.poll(prompts).toEqual([]);
});

test("a prompt of the user's own is filled in as text, kept short, and refused if it cannot work", () => {
  const tasks = Array.from({ length: 200 }, (_, n) => `task-${n}.1`);
  const long = fillWakePrompt('{tasks}: {reports}', { tasks, reports: tasks.map((id) => `/r/${id}.md`) }, 480);
  expect([long.length <= 480, long]).toEqual([true, expect.stringMatching(/^task-0\.1, .* more: \/r\/task-0.* more$/)]);
  expect(fillWakePrompt('{reports}', { tasks: ['t'], reports: ['/$&/{tasks}.md'] }, 480)).toBe('/$&/{tasks}.md');
  for (const [prompt, fault] of [
    ['가'.repeat(500), 'under 500'],
    ['--x', '"--"'],
    ['{report}', 'only {tasks} and'],
  ])
    expect(() => checkWakePrompt(prompt, 'prompt')).toThrow(fault);
});
