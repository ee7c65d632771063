import assert from 'node:assert/strict';
import { Client } from '@modelcontextprotocol/sdk/client/index.js';
import { StdioClientTransport } from '@modelcontextprotocol/sdk/client/stdio.js';
import { CLI, type World } from '../../test/support/world.ts';

/** Times one request under that name. */
export type Timer = (name: string, request: () => Promise<unknown>) => Promise<void>;

/** Makes each request of one way in once. `round` keeps the ids of its tasks apart. */
export type Tour = (w: World, time: Timer, round: number) => Promise<void>;

export const commands: Tour = async (w, time, round) => {
  const [passing, failing, queued, attached, asking] = ['a', 'b', 'c', 'd', 'e'].map((id) => `cli-${id}${round}`);
  const cli = (name: string, args: string[] = [], options = {}) =>
    time(`\`heeler ${name}\``, async () => {
      const { status, stderr } = await w.start([...name.split(' '), ...args], options).outcome;
      assert.ok(status === 0 || (status === 1 && name === 'wait'), `${name}: ${stderr}`);
    });
  const prompt = (id: string) => ({
    input: JSON.stringify({
      session_id: id,
      cwd: w.repo,
      hook_event_name: 'UserPromptSubmit',
      prompt: `Task ID: ${id}`,
    }),
  });

  await cli('down');
  await cli('up');
  for (const name of ['status', 'ls', 'inbox', 'deaths', 'audit', 'stats', 'doctor', 'gc']) await cli(name);
  if (round === 0) await cli('ls --all');
  for (const name of ['show', 'logs', 'diff', 'report']) await cli(name, ['subject']);
  await cli('run', ['work', '--id', passing, '--check', 'true']);
  await cli('ack', [passing]);
  await cli('merge', [passing]);
  await cli('add', ['work', '--id', failing, '--check', 'false']);
  await w.ended(failing);
  await cli('wait', [failing]);
  await cli('retry', [failing]);
  await w.ended(failing);
  await cli('accept', [failing]);
  await w.add(queued, undefined, '--agent', 'other');
  await cli('tell', [queued, 'Hurry.']);
  await cli('cancel', [queued]);
  await cli('pause', ['streaming']);
  await cli('resume', ['streaming']);
  await cli('hook', [], prompt(attached));
  w.write({ [`${attached}.txt`]: 'work' });
  await cli('done', [attached]);
  await w.start(['hook'], prompt(asking)).outcome;
  await cli('blocked', ['Which one?'], { env: { HEELER_TASK_ID: asking } });
  await w.heeler('cancel', asking);
  await w.heeler('ack', passing, failing, attached);
};

export const tools: Tour = async (w, time, round) => {
  const [passing, failing, queued] = ['a', 'b', 'c'].map((id) => `mcp-${id}${round}`);
  const client = new Client({ name: 'bench', version: '1' });
  await client.connect(
    new StdioClientTransport({ command: process.execPath, args: [CLI, 'mcp'], cwd: w.repo, env: w.env }),
  );
  const tool = (name: string, input = {}) =>
    time(`MCP \`${name}\``, async () => {
      const { isError, content } = await client.callTool({ name, arguments: input });
      assert.ok(!isError, JSON.stringify(content));
    });
  try {
    for (const name of ['show', 'report', 'diff']) await tool(name, { id: 'subject' });
    for (const name of ['list', 'inbox']) await tool(name);
    await tool('add', { prompt: 'work', id: passing, check: 'true' });
    await w.ended(passing);
    await tool('wait', { ids: [passing] });
    await tool('ack', { ids: [passing] });
    await tool('merge', { id: passing });
    await w.run(failing, undefined, '--check', 'false');
    await tool('retry', { id: failing });
    await w.ended(failing);
    await tool('accept', { id: failing });
    await w.add(queued, undefined, '--agent', 'other');
    await tool('tell', { id: queued, text: 'Hurry.' });
    await tool('cancel', { id: queued });
    await w.heeler('ack', passing, failing);
  } finally {
    await client.close();
  }
};

export const routes: Tour = async (w, time, round) => {
  const [passing, failing, queued] = ['a', 'b', 'c'].map((id) => `http-${id}${round}`);
  const { api, metrics } = await w.json('ui', '--no-open');
  const headers = { authorization: `Bearer ${api.token}`, 'content-type': 'application/json' };
  const ask = async (url: string, options: RequestInit = {}) => {
    const response = await fetch(url, { headers, ...options });
    assert.ok(response.ok, response.ok ? '' : await response.text());
    // A stream is timed to its first event.
    if (url.endsWith('/api/events')) await response.body?.values().next();
    else await response.arrayBuffer();
  };
  const get = (path: string) => time(`\`GET ${path}\``, () => ask(api.url + path.replace('ID', 'subject')));
  const post = (path: string, id = '', body = {}) =>
    time(`\`POST ${path}\``, () =>
      ask(api.url + path.replace('ID', id), { method: 'POST', body: JSON.stringify(body) }),
    );

  // The first request loads the code, and the first for metrics loads more.
  await ask(`${api.url}/openapi.json`);
  await ask(metrics.url);
  await time('`GET /metrics`', () => ask(metrics.url));
  for (const path of ['status', 'activity', 'timeline', 'stats', 'notices', 'attention']) await get(`/${path}`);
  for (const query of ['', '?state=escalated', '?q=subject', '?team=none']) await get(`/tasks${query}`);
  for (const part of ['', '/logs', '/logs/events', '/diff', '/report', '/audit', '/chain'])
    await get(`/tasks/ID${part}`);
  const leaving = new AbortController();
  await time('`GET /events`', () => ask(`${api.url}/events`, { signal: leaving.signal }));
  leaving.abort();
  await post('/tasks', '', { prompt: 'work', id: passing, check: ['true'] });
  await w.ended(passing);
  await post('/notices/ack', '', { ids: [passing] });
  await post('/tasks/ID/merge', passing);
  await w.run(failing, undefined, '--check', 'false');
  await post('/tasks/ID/retry', failing);
  await w.ended(failing);
  await post('/tasks/ID/accept', failing);
  await w.add(queued, undefined, '--agent', 'other');
  await post('/tasks/ID/tell', queued, { text: 'Hurry.' });
  await post('/tasks/ID/cancel', queued);
  await post('/pause', '', { agent: 'streaming' });
  await post('/resume', '', { agent: 'streaming' });
  await w.heeler('ack', passing, failing);
};
