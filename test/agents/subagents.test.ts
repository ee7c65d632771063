import { expect, test } from 'vitest';
import { rule } from '../../src/core/watchdog/deadlines.ts';
import { claude } from '../../src/execution/agents/claude/adapter.ts';
import { withModel, world } from '../support/fixtures.ts';
import { bash, type Step } from '../support/mock-model.ts';
import { replay } from '../support/replay.ts';
import { causes, isAlive } from '../support/world.ts';

const system = (subtype: string, more: object) => ({ type: 'system', subtype, ...more });
const pending = (...types: string[]) =>
  system('background_tasks_changed', { tasks: types.map((task_type) => ({ task_id: task_type, task_type })) });
const stopped = (task_id: string) => [system('task_notification', { task_id, status: 'stopped' }), pending()];
const SAYS = { type: 'assistant', message: { content: [{ type: 'text', text: 'Done.' }] } };
const RESULT = { type: 'result', subtype: 'success', result: 'Done.' };

test.each([
  [
    'a subagent is stopped after the last reply',
    [pending('local_agent'), SAYS, ...stopped('local_agent'), RESULT],
    'process_gone',
  ],
  [
    'a workflow outlasts the result',
    [pending('local_workflow'), SAYS, RESULT, ...stopped('local_workflow')],
    'process_gone',
  ],
  ['the agent stops its own subagent', [pending('local_agent'), ...stopped('local_agent'), SAYS, RESULT], undefined],
  ['a server is stopped', [pending('local_bash'), SAYS, RESULT, ...stopped('local_bash')], undefined],
])('when %s, the cause is as expected', async (_, events, cause) => {
  expect((await replay(claude, events)).death?.cause).toBe(cause);
});

test.each([
  ['ten subagents', (call: number) => `parent-${call}`, undefined],
  ['one subagent', () => 'parent', 'tool_loop'],
])('the same call by %s, ten times in all', async (_, parentOf, cause) => {
  const events = Array.from({ length: 10 }, (_, call) => [
    {
      type: 'assistant',
      parent_tool_use_id: parentOf(call),
      message: { content: [{ type: 'tool_use', id: `${call}`, name: 'Read' }] },
    },
    { type: 'user', message: { content: [{ type: 'tool_result', tool_use_id: `${call}`, content: 'text' }] } },
  ]);
  const { seen } = await replay(claude, events.flat());
  const vitals = { now: 0, since: 0, lastOutput: 0, lastFileChange: null, lastCpu: null, claimed: null };
  expect(rule(seen, vitals, { silence: null, timeout: 1 })?.death?.cause).toBe(cause);
});

test('a subagent is waited for and warned of its own loop, and a forgotten server is not waited for', async () => {
  const w = world({ agent: 'claude', permissions: 'shell' });
  w.env.CLAUDE_CODE_PRINT_BG_WAIT_CEILING_MS = '500';
  const main: Step[] = [
    bash('echo $$ >"$OUT/server"; sleep 600', { run_in_background: true }),
    { tool: 'Agent', input: { description: 'a part', prompt: 'PART ONE', run_in_background: true } },
  ];
  const afterWarning = [bash('sleep 1; echo late >late.txt')];
  await withModel(w, (request) => {
    const isSubagent = JSON.stringify(JSON.parse(request).messages[0]).includes('PART ONE');
    if (!isSubagent) return main.shift() ?? { text: 'Done.' };
    if (!request.includes('Warning from heeler')) return bash("perl -e 'select undef, undef, undef, 0.1'");
    return afterWarning.shift() ?? { text: 'The part is done.' };
  });
  const task = await w.run('t');
  expect([causes(task), task.changed_files]).toEqual([[null], ['late.txt']]);
  expect(await isAlive(w.read('server'))).toBe(false);
});
