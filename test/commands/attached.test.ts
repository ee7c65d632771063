import { spawn } from 'node:child_process';
import { appendFileSync } from 'node:fs';
import { request } from 'node:http';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { checks, world } from '../support/fixtures.ts';
import { causes, isAlive, type World } from '../support/world.ts';

/** A Claude Code session that heeler did not start, played through its hooks. */
function session(w: World, id: string, variables = {}) {
  const env = { CLAUDE_CODE_SESSION_ID: id, ...variables };
  const transcript_path = join(w.out, `${id}.jsonl`);
  let calls = 0;
  const hook = (hook_event_name: string, fields = {}, ...flags: string[]) =>
    w.start(['hook', ...flags], {
      env,
      input: JSON.stringify({ session_id: id, cwd: w.repo, transcript_path, hook_event_name, ...fields }),
    }).outcome;
  const call = (file: string) => ({
    tool_name: 'Edit',
    tool_use_id: `call${++calls}`,
    tool_input: { file_path: join(w.repo, file) },
  });
  return {
    hook,
    heeler: (...args: string[]) => w.start(args, { env }).outcome,
    prompt: (prompt: string) => hook('UserPromptSubmit', { prompt }),
    failEdit: () =>
      hook('PostToolBatch', {
        tool_calls: [{ ...call('f'), tool_response: '<tool_use_error>String not found</tool_use_error>' }],
      }),
    edit(file: string, text = 'x') {
      const { tool_use_id, tool_input, tool_name } = call(file);
      w.write({ [file]: text });
      const turn = (type: string, block: object) => `${JSON.stringify({ type, message: { content: [block] } })}\n`;
      appendFileSync(
        transcript_path,
        turn('assistant', { type: 'tool_use', id: tool_use_id, name: tool_name, input: tool_input }) +
          turn('user', { type: 'tool_result', tool_use_id, content: 'ok' }),
      );
      return hook('PostToolUse', { tool_use_id, tool_input, tool_name, tool_response: {} });
    },
  };
}

async function running(settings = {}) {
  const w = world(settings);
  await w.heeler('up');
  return w;
}

test('an attached agent is tracked, reminded, gated in place and reported', async () => {
  const w = await running({ gate: { checks: checks('grep right a.txt || { echo "wanted right"; exit 1; }') } });
  w.write({ '.bot-team': 'dev1-team\r\n' });
  const agent = session(w, 's');
  await agent.prompt('[작업 ID: task-7.1] 고쳐 주세요');
  expect(await w.show('task-7')).toMatchObject({
    state: 'running',
    attached: true,
    team: 'dev1-team',
    attempts: [{ id: 'task-7.1' }],
  });
  expect((await w.json('status')).teams).toEqual([{ name: 'dev1-team', state: 'busy', tasks: ['task-7'] }]);
  await agent.edit('a.txt', 'wrong');
  expect(JSON.parse((await agent.hook('Stop')).stdout)).toEqual({
    decision: 'block',
    reason: expect.stringMatching(/heeler done[\s\S]*Edit 1[\s\S]*a\.txt 1/),
  });
  expect((await agent.hook('Stop')).stdout).toBe('');
  expect((await w.json('status')).teams).toMatchObject([{ state: 'idle' }]);

  expect(await agent.heeler('done')).toMatchObject({
    status: 1,
    stdout: expect.stringMatching(/^FAIL[\s\S]*wanted right/),
  });
  await w.heeler('tell', 'task-7', 'Try "right".');
  await expect.poll(async () => (await agent.edit('a.txt', 'right')).stdout).toContain('Try \\"right\\".');
  expect(await agent.heeler('done', '--summary', 'Fixed.')).toMatchObject({
    status: 0,
    stdout: expect.stringMatching(/^PASS/),
  });
  expect(await w.show('task-7')).toMatchObject({
    overall: 'PASS',
    retry_count: 1,
    summary: 'Fixed.',
    changed_files: ['a.txt'],
    commit: null,
  });
  expect((await w.json('audit', 'task-7.1')).map(({ file }) => file)).toEqual(['a.txt']);
  expect((await agent.heeler('ack', 'task-7')).status).toBe(1);
  expect(await w.json('inbox')).toMatchObject([{ task_id: 'task-7', kind: 'done' }]);
});

test('the third failure escalates, and a new attempt id does not start the count again', async () => {
  const w = await running({ gate: { checks: checks('false') } });
  const done = async (attempt: number) =>
    (await w.start(['done'], { env: { HEELER_TASK_ID: `t.${attempt}` } }).outcome).stdout.split(':')[0];
  expect([await done(1), await done(2), await done(3), await done(4)]).toEqual([
    'FAIL',
    'FAIL',
    'ESCALATE',
    'ESCALATE',
  ]);
  expect(await w.json('inbox')).toMatchObject([{ kind: 'escalated' }]);
});

test('the task is found from the variable, the prompt, .task_id and then COKACDIR_TASK_ID; else it is unknown', async () => {
  const w = await running();
  const taskOf = async (name: string, env: object, prompt: string) => {
    const agent = session(w, name, env);
    await agent.hook('SessionStart');
    await agent.prompt(prompt);
    const { stderr } = await agent.edit(name);
    return [(await w.json('audit', '--file', name))[0].task_id, stderr.includes('names no task')];
  };
  expect(await taskOf('none', {}, 'Hello.')).toEqual(['unknown', true]);
  expect(await taskOf('last', { COKACDIR_TASK_ID: 'from-cokacdir' }, 'Hello.')).toEqual(['from-cokacdir', false]);
  w.write({ '.task_id': '\ufefffrom-file\r\n' });
  expect(await taskOf('first', { HEELER_TASK_ID: 'from-env' }, 'Task ID: ignored')).toEqual(['from-env', false]);
  expect(await taskOf('second', {}, '**Task ID:** from-prompt.2.')).toEqual(['from-prompt', false]);
  expect(await taskOf('third', { COKACDIR_TASK_ID: 'ignored' }, 'Hello.')).toEqual(['from-file', false]);
  expect((await w.json('ls')).map(({ id }) => id)).toEqual(['from-cokacdir', 'from-env', 'from-prompt', 'from-file']);
});

test('an orchestrator that quotes an id is never bound, and nor is a second agent', async () => {
  const w = await running();
  const [orchestrator, first, second] = [session(w, 'boss'), session(w, 'first'), session(w, 'second')];
  await orchestrator.heeler('run', 'x', '--id', 'own');
  await orchestrator.prompt('Hand out Task ID: task-9.1');
  await second.prompt('What became of Task ID: own?');
  await first.prompt('Task ID: held');
  await second.prompt('Task ID: held');
  await second.edit('b.txt');
  expect((await w.json('ls')).map(({ id }) => id)).toEqual(['own', 'held']);
  expect(await w.json('audit', 'unknown')).toMatchObject([{ file: 'b.txt' }]);
});

test('an orchestrator that the settings name is bound by neither a prompt nor .task_id, and a team has one name', async () => {
  const w = world();
  const notify = [{ kind: 'cokacdir', chat_id: 1 }];
  w.configure({ orchestrator: { dir: w.repo }, notify, teams: { 'dev5-team': { checks: ['true'] } } });
  const [anu, dev5] = [join(w.root, 'anu'), join(w.root, 'dev5')];
  w.write({ 'repo/.task_id': 'old', 'anu/.bot-team': 'anu', 'dev5/.bot-team': '\ufeffDev5\r\n' }, w.root);
  await w.heeler('up');
  await session(w, 'greeted').prompt('안녕');
  await session(w, 'by-dir').prompt('작업 ID: task-800.1');
  await session(w, 'by-team').hook('UserPromptSubmit', { prompt: '작업 ID: task-801.1', cwd: anu });
  const worker = session(w, 'worker');
  await worker.hook('UserPromptSubmit', { prompt: '작업 ID: task-802.1', cwd: dev5 });
  await worker.heeler('done');
  expect(await w.json('ls')).toMatchObject([{ id: 'task-802', team: 'dev5-team', overall: 'PASS' }]);
  expect(await w.json('ls', '--team', 'dev5')).toHaveLength(1);
});

test('three failed edits in a row warn the model', async () => {
  const agent = session(await running(), 's', { HEELER_TASK_ID: 't' });
  await agent.prompt('Go.');
  const answers = [await agent.failEdit(), await agent.failEdit(), await agent.failEdit(), await agent.failEdit()];
  expect(answers.map(({ stdout }) => stdout && JSON.parse(stdout).hookSpecificOutput.additionalContext)).toEqual([
    '',
    '',
    expect.stringContaining('three edits in a row'),
    '',
  ]);
});

test('an agent that waits for its person is not stalled; one that stalls escalates, and is not signalled', async () => {
  const w = await running({ watchdog: { stall_after: '2s' } });
  const process = spawn('sleep', ['600']);
  onTestFinished(() => void process.kill());
  const agent = session(w, 's', { HEELER_TASK_ID: 't', CLAUDE_PID: String(process.pid) });
  await agent.prompt('Go.');
  await agent.hook('Notification', { notification_type: 'permission_prompt' });
  // One that falls silent later shows that the limit has passed.
  await session(w, 'silent', { HEELER_TASK_ID: 'silent' }).prompt('Go.');
  await w.ended('silent');
  expect((await w.show('t')).state).toBe('running');
  await agent.prompt('Go on.');
  const task = await w.ended('t');
  expect([task.reason, causes(task), await isAlive(process.pid as number)]).toEqual([
    'died',
    ['heartbeat_stale'],
    true,
  ]);

  await w.heeler('retry', 't');
  await session(w, 'second', { HEELER_TASK_ID: 't', CLAUDE_PID: String(process.pid) }).prompt('Take over.');
  process.kill();
  expect(causes(await w.ended('t'))).toEqual(['heartbeat_stale', 'process_gone']);
});

test('with the daemon down a hook returns at once, and its records are recovered from the transcript', async () => {
  const w = world();
  const agent = session(w, 's');
  await agent.edit('before.txt');
  await agent.prompt('Task ID: t');
  expect(await agent.edit('during.txt')).toEqual({ status: 0, stdout: '', stderr: '' });
  await agent.hook('SessionEnd');
  expect(await w.processes()).toEqual([]);
  await expect
    .poll(() => w.json('inbox'))
    .toMatchObject([{ task_id: 't', text: expect.stringContaining('ended without `heeler done`') }]);
  expect(await w.json('audit', 't')).toMatchObject([{ file: 'during.txt' }]);
});

test('a hook never fails its agent', async () => {
  const w = await running();
  const tooLarge = JSON.stringify({ session_id: 's', hook_event_name: 'Stop', padding: 'x'.repeat(17 * 1024 * 1024) });
  const odd = JSON.stringify({ session_id: 's', hook_event_name: 'PostToolBatch', tool_calls: 7, cwd: 5 });
  for (const input of ['', 'not JSON', '{"session_id": "../x", "hook_event_name": "Stop"}', tooLarge, odd]) {
    expect(await w.start(['hook'], { input }).outcome).toMatchObject({
      status: 0,
      stdout: '',
      stderr: expect.stringMatching(/^heeler: /),
    });
  }
});

test('a notice wakes the orchestrator that added the task and no other, and is shown at each prompt', async () => {
  const w = await running();
  const [mine, other] = [session(w, 'mine'), session(w, 'other')];
  w.script('t', 'gate go; touch t.txt');
  await mine.heeler('add', 'x', '--id', 't');
  expect((await other.hook('Stop', {}, '--wake')).status).toBe(0);
  const waiters = [mine.hook('Stop', {}, '--wake'), mine.hook('Stop', {}, '--wake')];
  expect((await Promise.race(waiters)).status).toBe(0);
  await w.killDaemon();
  w.open('go');
  expect((await Promise.all(waiters)).filter(({ status }) => status === 2)).toMatchObject([
    { stderr: expect.stringContaining('[n-1] t done') },
  ]);
  for (const _ of [1, 2]) expect((await mine.prompt('News?')).stdout).toContain('[n-1] t done');
  expect((await session(w, 'worker', { HEELER_TASK_ID: 'x' }).prompt('News?')).stdout).toBe('');
});

test('the HTTP hook wants its token, and refuses web pages', async () => {
  const w = await running();
  const { url, headers } = JSON.parse((await w.heeler('hook', '--http')).stdout);
  const post = (
    more: object,
    body = JSON.stringify({ session_id: 's', cwd: w.repo, hook_event_name: 'UserPromptSubmit', prompt: 'Go.' }),
  ) =>
    new Promise((resolve) => {
      const all = {
        authorization: headers.Authorization,
        'content-type': 'application/json',
        'x-heeler-task-id': 't',
        ...more,
      };
      request(url, { method: 'POST', headers: all, agent: false }, (reply) => resolve(reply.resume().statusCode))
        .on('error', resolve)
        .end(body);
    });
  const refusals = [
    { authorization: 'Bearer wrong' },
    { host: 'rebound.invalid:80' },
    { origin: 'http://page.invalid' },
    { 'content-type': 'text/plain' },
    { 'content-length': 17_000_000 },
  ];
  expect(await Promise.all(refusals.map((more) => post(more)))).toEqual([401, 403, 403, 415, 413]);
  expect([await post({}, '{}'), await w.json('ls')]).toEqual([400, []]);
  await w.killDaemon();
  await expect.poll(() => post({})).toBe(200);
  expect(await w.show('t')).toMatchObject({ attached: true });
});
