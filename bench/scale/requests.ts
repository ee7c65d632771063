import assert from 'node:assert/strict';
import { once } from 'node:events';
import { Client } from '@modelcontextprotocol/sdk/client/index.js';
import { StdioClientTransport } from '@modelcontextprotocol/sdk/client/stdio.js';
import { ROUTES } from '../../src/contract/routes.ts';
import { CLI, type World } from '../../test/support/world.ts';

/** Times one request under that name. */
export type Timer = (name: string, request: () => Promise<unknown>) => Promise<void>;

/** Makes each request of one way in once. `round` keeps the ids of its tasks apart. */
export type Tour = (w: World, time: Timer, round: number) => Promise<void>;

/** The one that has all the tasks, and a folder that has none. */
const REPOS = ['repo', '../out'];
const SEARCHES = [
  ...['state=escalated', 'state=escalated&repo=repo', 'state=done&agent=other', 'team=none', 'before=subject'],
  ...['q=subject', 'q=do', 'q=do&state=escalated'],
];
/** They need several machines, or read none of a home's tasks. `mcp` is timed by its tools. */
const NOT_TIMED = 'drain undrain migrate demo init install uninstall completions mcp help'.split(' ');

/** The commands, tools and routes that are not among the names that were timed. */
export async function missingFrom(names: string[], w: World): Promise<string[]> {
  const commands = (await w.heeler('complete', '--', '')).stdout.match(/^\w+/gm) ?? [];
  const client = await connectMcp(w);
  const { tools } = await client.listTools().finally(() => client.close());
  const all = [
    ...commands.filter((name) => !NOT_TIMED.includes(name)).map((name) => `\`heeler ${name}\``),
    ...tools.map(({ name }) => `MCP \`${name}\``),
    ...Object.entries(ROUTES)
      .filter(([name]) => !NOT_TIMED.includes(name))
      .map(([, [method, path]]) => `\`${method.toUpperCase()} ${path.replace('{id}', 'ID')}\``),
  ];
  return all.filter((name) => !names.includes(name));
}

/** Its tasks are for the agent that is paused. */
function writePlan(w: World, name: string): string {
  w.write({ [`${name}.md`]: '- [ ] One\n- [ ] Two\n- [ ] Three\n' }, w.out);
  return `${w.out}/${name}.md`;
}

async function connectMcp(w: World): Promise<Client> {
  const client = new Client({ name: 'bench', version: '1' });
  await client.connect(
    new StdioClientTransport({ command: process.execPath, args: [CLI, 'mcp'], cwd: w.repo, env: w.env }),
  );
  return client;
}

export const commands: Tour = async (w, time, round) => {
  const [passing, failing, queued, attached, asking] = ['a', 'b', 'c', 'd', 'e'].map((id) => `cli-${id}${round}`);
  const cli = (name: string, args: string[] = [], options = {}) =>
    time(`\`heeler ${name}\``, async () => {
      const { status, stderr } = await w.start([...name.split(' '), ...args], options).outcome;
      assert.ok(status === 0 || (status === 1 && ['wait', 'check'].includes(name)), `${name}: ${stderr}`);
    });
  const firstRow = async (name: string) => {
    let listing: ReturnType<World['start']> | undefined;
    await time(`\`heeler ${name}\`, to its first row`, () => {
      listing = w.start(name.split(' '));
      return once(listing.child.stdout, 'data');
    });
    listing?.child.kill();
    await listing?.outcome;
  };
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
  for (const name of ['ls', 'inbox', 'inbox --all']) for (const repo of REPOS) await cli(`${name} --repo ${repo}`);
  for (const name of ['ls --state escalated', 'ls --team crew', 'audit --file work.txt', 'audit --team crew'])
    await cli(name);
  for (const name of ['issues', 'issues off', 'ui --revoke', 'hook --http', 'doctor --gate']) await cli(name);
  await cli('ui', ['--no-open']);
  await cli('complete', ['show', '']);
  for (const name of ['ls --all', 'ls --json', 'ls --watch']) await firstRow(name);
  if (round === 0) await cli('ls --all');
  for (const name of ['show', 'logs', 'logs -f', 'diff', 'diff --stat', 'report']) await cli(name, ['subject']);
  // The start of an id.
  await cli('show subj');
  const plan = writePlan(w, `cli${round}`);
  for (const name of ['add --dry-run --plan', 'add --plan']) await cli(name, [plan, '--agent', 'other']);
  await cli('cancel --plan', [plan]);
  await cli('run', ['work', '--id', passing, '--check', 'true']);
  await cli('ack', [passing]);
  await cli('merge', [passing]);
  await cli('revert', [passing]);
  await cli('add', ['work', '--id', failing, '--check', 'false']);
  await w.ended(failing);
  await cli('wait', [failing]);
  await cli('open', [failing], { env: { SHELL: 'true' } });
  await cli('check', [failing]);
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
  await w.heeler('ack', passing, `revert-${passing}`, failing, attached);
};

export const tools: Tour = async (w, time, round) => {
  const [passing, failing, queued] = ['a', 'b', 'c'].map((id) => `mcp-${id}${round}`);
  const client = await connectMcp(w);
  const tool = (name: string, input = {}, remark = '') =>
    time(`MCP \`${name}\`${remark}`, async () => {
      const { isError, content } = await client.callTool({ name, arguments: input });
      assert.ok(!isError, JSON.stringify(content));
    });
  try {
    for (const name of ['show', 'report', 'diff']) await tool(name, { id: 'subject' });
    for (const name of ['list', 'inbox']) {
      await tool(name);
      await tool(name, { repo: 'repo' }, ', of one repository');
    }
    const plan = { file: writePlan(w, `mcp${round}`), agent: 'other' };
    await tool('add_plan', { ...plan, dry_run: true }, ', a dry run');
    await tool('add_plan', plan);
    await tool('cancel_plan', { plan: plan.file });
    await tool('add', { prompt: 'work', id: passing, check: 'true' });
    await w.ended(passing);
    await tool('wait', { ids: [passing] });
    await tool('ack', { ids: [passing] });
    await tool('merge', { id: passing });
    await tool('revert', { id: passing });
    await w.run(failing, undefined, '--check', 'false');
    await tool('check', { id: failing });
    await tool('retry', { id: failing });
    await w.ended(failing);
    await tool('accept', { id: failing });
    await w.add(queued, undefined, '--agent', 'other');
    await tool('tell', { id: queued, text: 'Hurry.' });
    await tool('cancel', { id: queued });
    await w.heeler('ack', passing, `revert-${passing}`, failing);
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
  const post = (path: string, id = '', body = {}, remark = '') =>
    time(`\`POST ${path}\`${remark}`, () =>
      ask(api.url + path.replace('ID', id), { method: 'POST', body: JSON.stringify(body) }),
    );

  // The first request loads the code, and the first for metrics loads more.
  await ask(`${api.url}/openapi.json`);
  await ask(metrics.url);
  await time('`GET /metrics`', () => ask(metrics.url));
  for (const path of ['status', 'activity', 'timeline', 'stats', 'notices', 'attention']) await get(`/${path}`);
  for (const path of ['tasks', 'notices/summary', 'repos', 'session']) await get(`/${path}`);
  for (const path of ['tasks', 'timeline', 'notices', 'notices/summary', 'attention'])
    for (const repo of REPOS) await get(`/${path}?repo=${repo}`);
  for (const query of SEARCHES) await get(`/tasks?${query}`);
  for (const part of [
    '',
    '/logs',
    '/logs/events',
    '/diff',
    '/diff?path=new1.txt',
    '/files',
    '/report',
    '/audit',
    '/chain',
  ])
    await get(`/tasks/ID${part}`);
  const leaving = new AbortController();
  await time('`GET /events`', () => ask(`${api.url}/events`, { signal: leaving.signal }));
  leaving.abort();
  const plan = { plan: { file: writePlan(w, `http${round}`) }, entry: { agent: 'other' } };
  await post('/plans', '', { ...plan, dry_run: true }, ', a dry run');
  await post('/plans', '', plan);
  await post('/plans/cancel', '', { plan: plan.plan.file });
  await post('/issues');
  await post('/tasks', '', { prompt: 'work', id: passing, check: ['true'] });
  await w.ended(passing);
  await post('/notices/ack', '', { ids: [passing] });
  await post('/tasks/ID/merge', passing);
  await post('/tasks/ID/revert', passing);
  await w.run(failing, undefined, '--check', 'false');
  await post('/tasks/ID/check', failing);
  await post('/tasks/ID/retry', failing);
  await w.ended(failing);
  await post('/tasks/ID/accept', failing);
  await w.add(queued, undefined, '--agent', 'other');
  await post('/tasks/ID/tell', queued, { text: 'Hurry.' });
  await post('/tasks/ID/cancel', queued);
  await post('/pause', '', { agent: 'streaming' });
  await post('/resume', '', { agent: 'streaming' });
  await w.heeler('ack', passing, `revert-${passing}`, failing);
};
