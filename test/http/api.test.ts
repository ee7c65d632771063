import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test, vi } from 'vitest';
import { z } from 'zod';
import { Feed } from '../../src/interfaces/http/api/feed.ts';
import { fillAwkwardly } from '../support/awkward.ts';
import { WORK, world } from '../support/fixtures.ts';
import { openApi } from '../support/http.ts';

const bearer = (token: string) => ({ authorization: `Bearer ${token}` });

test('every route wants its own token, and refuses web pages', async () => {
  const w = world();
  await w.run('t');
  const { ask, get, address } = await openApi(w);
  const hook = JSON.parse((await w.heeler('hook', '--http')).stdout).headers.Authorization;
  const routes = Object.entries((await get('/openapi.json')).paths).flatMap(([path, methods]) =>
    Object.keys(methods).map((method) => [method.toUpperCase(), path.replace('{id}', 't')]),
  );
  expect(routes.length).toBeGreaterThan(20);
  for (const [method, path] of [...routes, ['GET', '/api/openapi.json'], ['GET', '/api/nothing']]) {
    const refusals = [
      { authorization: '' },
      { authorization: hook },
      bearer(address.metrics.token),
      { host: 'rebound.invalid:80' },
      { origin: 'http://page.invalid' },
    ];
    const replies = await Promise.all(refusals.map((headers) => ask(path, { method, headers })));
    expect([path, ...replies.map(({ status }) => status)]).toEqual([path, 401, 401, 401, 403, 403]);
  }
  const statuses = await Promise.all([
    ask('/hook', { body: {} }),
    ask('/redeem', { body: {} }),
    ask('/metrics', { headers: { authorization: hook } }),
    ask('/', { headers: { host: 'rebound.invalid:80' } }),
    ask('/api/notices/ack', { body: { ids: ['t'] }, headers: { 'content-type': 'text/plain' } }),
    ask('/api/tasks', { body: {}, headers: { 'content-length': 17_000_000 } }),
    ask('/assets/../daemon.js', { headers: { authorization: '' } }).then(({ text }) => ({
      status: text.includes('<html'),
    })),
    ask('/assets/..%2fdaemon.js'),
  ]);
  expect(statuses.map(({ status }) => status)).toEqual([401, 401, 401, 403, 415, 413, true, 404]);
  expect(await w.json('inbox')).toHaveLength(1);
  expect((await ask('/tasks/t')).headers['content-security-policy']).toContain("default-src 'none'");
});

test('a worker gets no link, finds none on disk, and a link can expire or be revoked', async () => {
  const w = world();
  const [{ ask, listen, address }, other] = [await openApi(w), await openApi(w)];
  await w.run('t', `heeler ui --no-open >"$OUT/ui" 2>&1; heeler ui --revoke; ${WORK}`);
  expect(w.read('ui')).toContain('a worker agent cannot open the dashboard');
  // The trash is emptied in the background.
  await expect.poll(() => readdirSync(join(w.home, 'trash'))).toEqual([]);
  const files = readdirSync(w.home, { recursive: true, withFileTypes: true }).filter((entry) => entry.isFile());
  const paths = files.map(({ parentPath, name }) => join(parentPath, name));
  expect(paths.filter((path) => (path + readFileSync(path, 'latin1')).includes(address.api.token))).toEqual([]);

  const stream = listen('/api/events');
  await expect.poll(() => stream.events).toHaveLength(1);
  const grant = paths.find((path) =>
    readFileSync(path, 'latin1').includes(`${Date.parse(other.address.api.expires_at)}`),
  );
  writeFileSync(grant, JSON.stringify({ ...JSON.parse(readFileSync(grant, 'utf8')), expiresAt: Date.now() }));
  expect([(await ask('/api/status')).status, (await other.ask('/api/status')).status]).toEqual([200, 401]);
  await w.heeler('ui', '--revoke');
  await w.heeler('pause');
  expect((await ask('/api/status')).status).toBe(401);
  await expect.poll(() => stream.isOver).toBe(true);
  expect(stream.events).toHaveLength(1);
});

test('the browser is given a ticket that works once, and never the token', async () => {
  const w = world();
  w.write({ browser: '#!/bin/sh\necho "$1" >"$OUT/opened"\n' }, w.out);
  const { stdout } = await w.start(['ui'], { env: { BROWSER: join(w.out, 'browser') } }).outcome;
  expect(stdout).toMatch(/^http:\/\/127\.0\.0\.1:\d+\/#token=\w+\n$/);
  await expect.poll(() => w.read('opened')).toContain('/#ticket=');
  const headers = bearer(w.read('opened').trim().split('=')[1]);
  const { ask } = await openApi(w);
  expect((await ask('/api/status', { headers })).status).toBe(401);
  const { token } = (await ask('/redeem', { body: {}, headers })).json;
  expect((await ask('/api/status', { headers: bearer(token) })).status).toBe(200);
  expect((await ask('/redeem', { body: {}, headers })).status).toBe(401);
  expect(await w.start(['ui'], { env: { BROWSER: 'absent' } }).outcome).toMatchObject({
    status: 0,
    stderr: expect.stringContaining('absent was not found'),
  });
});

test('each answer is just what the OpenAPI document says, and what the CLI says', async () => {
  const w = world();
  await fillAwkwardly(w);
  const { get, ask } = await openApi(w);
  const { paths, components } = await get('/openapi.json');
  const names = Object.values(paths).flatMap((methods) => Object.values(methods).map((it) => it.operationId));
  expect([...new Set(names)]).toEqual(names);
  expect(names).toEqual(expect.arrayContaining(['getTasks', 'getTask', 'postTaskRetry', 'getTaskLogsEvents']));
  expect(paths['/api/tasks'].post.parameters).toMatchObject([{ name: 'idempotency-key', in: 'header' }]);
  const inlined = (schema) => JSON.parse(JSON.stringify(schema).replaceAll('#/components/schemas/', '#/$defs/'));
  for (const [path, { get: operation }] of Object.entries(paths)) {
    const schema = operation?.responses[200].content['application/json']?.schema;
    if (!schema) continue;
    const { json, status } = await ask(path.replace('{id}', 'hostile'));
    const documented = z.fromJSONSchema(inlined({ ...schema, $defs: components.schemas }));
    expect([path, status, documented.safeParse(json).error?.issues]).toEqual([path, 200, undefined]);
    expect([path, ...undocumented(json, schema, components.schemas)]).toEqual([path]);
  }
  expect(await get('/tasks/hostile.1')).toEqual({
    ...(await w.show('hostile')),
    choices: ['retry', 'accept', 'check', 'cancel'],
  });
  expect((await get('/tasks/behind/chain')).map(({ id }) => id)).toEqual(['hostile', 'behind']);
  expect((await get('/activity')).queue.first.find(({ id }) => id === 'behind').waits_for).toBe('waits for hostile');

  const ids = async (query: string) => (await get(`/tasks?${query}`)).map(({ id }) => id);
  expect(await ids('limit=2&before=asking')).toEqual(['plain', 'crashy']);
  expect(await ids('state=escalated,done&q=AS')).toEqual(['asking']);
  expect([await ids('q=crashy.2'), await ids('agent=other')]).toEqual([['crashy'], ['limited']]);
  expect([await ids(`q=${encodeURI('결제')}`), await ids('q=%25'), await ids("q='")]).toEqual([['hostile'], [], []]);
  await expect.poll(() => ids('state=waiting')).toEqual(['behind', 'limited']);
  expect(await ids('state=queued')).toEqual([]);

  const { text } = await ask('/metrics');
  expect(text.split('\n')).toEqual(
    expect.arrayContaining([
      'heeler_tasks{state="escalated"} 2',
      'heeler_agent_paused{agent="other",cause="usage_limit"} 1',
      'heeler_deaths_total{agent="scripted",team="",cause="process_gone"} 1',
      'heeler_endings_total{agent="scripted",team="",outcome="PASS"} 1',
    ]),
  );
  expect(text.match(/^heeler_cost_usd_total.*/gm)).toEqual(['heeler_cost_usd_total{agent="streaming",team=""} 1234.5']);
});

/** The keys in a value that its schema does not name. */
function undocumented(value, schema, known): string[] {
  const forms = (one) =>
    one.$ref ? forms(known[one.$ref.split('/').at(-1)]) : ((one.allOf ?? one.anyOf)?.flatMap(forms) ?? [one]);
  const all = forms(schema);
  if (Array.isArray(value)) return value.flatMap((item) => undocumented(item, all[0].items, known));
  if (typeof value !== 'object' || value === null || all[0].additionalProperties) return [];
  const fields = Object.assign({}, ...all.map(({ properties }) => properties));
  return Object.entries(value).flatMap(([key, inner]) => (fields[key] ? undocumented(inner, fields[key], known) : key));
}

test('a queued task names the limit that keeps it out', async () => {
  const w = world({ concurrency: 2, teams: { web: { concurrency: 1 } } });
  w.script('default', 'gate go');
  const { get } = await openApi(w);
  const waits = () => expect.poll(async () => (await get('/activity')).queue.first.map(({ waits_for }) => waits_for));
  for (const id of ['a', 'b']) await w.json('add', 'do it', '--id', id, '--team', 'web');
  await waits().toEqual(['waits for room under the concurrency of team web']);
  await w.json('add', 'do it', '--id', 'c');
  await waits().toEqual(['waits for a free slot']);
});

test('bad input is named, and changes nothing', async () => {
  const w = world();
  await w.run('t');
  const { ask } = await openApi(w);
  const cases: [path: string, body: unknown, status: number, error: RegExp][] = [
    ['/tasks/absent', undefined, 404, /no task "absent"/],
    ['/tasks/absent/logs/events', undefined, 404, /no task/],
    ['/tasks/t.9/logs/events', undefined, 400, /no attempt 9/],
    ['/tasks/..%2F..%2Fx/logs', undefined, 404, /no task/],
    ['/tasks/absent/cancel', {}, 404, /no task/],
    ['/tasks?state=finished', undefined, 400, /^state.*"escalated"/],
    ['/tasks?stat=done', undefined, 400, /"stat"/],
    ['/stats?snice=1d', undefined, 400, /"snice"/],
    ['/tasks', {}, 400, /^prompt: is missing$/],
    ['/tasks', { prompt: 'p', after: 'absent' }, 400, /"?absent/],
    ['/tasks?limit=0', undefined, 400, /^limit/],
    ['/stats?since=7', undefined, 400, /^since: must be a duration/],
    ['/tasks', '{', 400, /JSON/],
    ['/tasks', { prompt: ' ' }, 400, /prompt is empty/],
    ['/tasks', { prompt: 'x'.repeat(4 * 2 ** 20 + 1) }, 400, /4 MiB/],
    ['/tasks', { prompt: 'p', mrege: true }, 400, /mrege/],
    ['/tasks', { prompt: 'p', dir: 'README.md/x' }, 400, /not a directory/],
    ['/tasks', { prompt: 'p', agent: 'scriptde' }, 400, /scripted/],
    ['/notices/ack', { ids: ['t', 'n-99'] }, 400, /no notice n-99/],
    ['/tasks/t/accept', {}, 409, /only an escalated task/],
  ];
  for (const [path, body, status, error] of cases) {
    const reply = await ask(`/api${path}`, { body });
    expect([path, reply.status, reply.json?.error]).toEqual([path, status, expect.stringMatching(error)]);
  }
  expect([(await w.json('ls')).length, (await w.json('inbox')).length]).toEqual([1, 1]);
});

test("a new task gets its link's environment, and one that is checked or retried keeps its own", async () => {
  const w = world({ gate: { max_failures: 1 } });
  w.script('default', `echo "$SHELL_NAME $CLAUDE_CODE_SESSION_ID" >>"$OUT/$HEELER_TASK_ID.env"; ${WORK}`);
  await w.start(['run', 'p', '--id', 'own', '--check', 'false'], { env: { SHELL_NAME: 'first' } }).outcome;
  const { ask } = await openApi(w, { env: { SHELL_NAME: 'ui', CLAUDE_CODE_SESSION_ID: 'orchestrator' } });
  await openApi(w, { env: { SHELL_NAME: 'later' }, cwd: w.out });
  await w.killDaemon();
  await expect.poll(() => ask('/api/status').catch(() => {})).toMatchObject({ status: 200 });

  const add = () => ask('/api/tasks', { body: { prompt: 'p' }, headers: { 'idempotency-key': 'once' } });
  const [{ task }, again] = [(await add()).json, (await add()).json];
  expect([again.task.id, task.repo]).toEqual([task.id, w.repo]);
  expect((await ask('/api/tasks/own/check', { body: {} })).json.state).toBe('escalated');
  await ask('/api/tasks/own/retry', { body: { note: 'Try harder.' } });
  await w.heeler('wait', task.id, 'own');
  expect([w.lines(`${task.id}.env`), w.lines('own.env')]).toEqual([['ui '], ['first ', 'first ']]);
  expect(w.read('own.2.prompt')).toContain('Try harder.');
});

test('the event stream goes on after a break with what was missed, and says when it cannot', async () => {
  const w = world();
  const { listen } = await openApi(w);
  const [whole, first] = [listen('/api/events'), listen('/api/events')];
  await expect.poll(() => [...whole.events, ...first.events]).toMatchObject([{ event: 'reset' }, { event: 'reset' }]);
  await w.run('a');
  first.close();
  await w.run('b');
  const second = listen('/api/events', first.events.at(-1).id);
  await w.run('c');
  await expect.poll(() => whole.events.flatMap(({ data }) => data.notices ?? [])).toEqual(['n-1', 'n-2', 'n-3']);
  const changes = (events) => events.map(({ id, data }) => [id, data]);
  await expect.poll(() => changes([...first.events, ...second.events])).toEqual(changes(whole.events));

  await w.killDaemon();
  await openApi(w);
  const third = listen('/api/events', second.events.at(-1).id);
  await expect.poll(() => third.events[0]?.event).toBe('reset');
});

test('the feed forgets what is old, and does not pretend to have it', () => {
  const onChange = vi.fn();
  const feed = new Feed({ onChange });
  const [[change]] = onChange.mock.calls;
  const ids = Array.from({ length: 30 }, () => {
    change({ tasks: [{ id: 'x'.repeat(100_000), phase: { kind: 'queued' } }], notices: [] });
    return feed.latest;
  });
  expect([feed.after(ids[0]), feed.after(`${ids[29]}0`), feed.after('')]).toEqual([null, null, null]);
  expect(feed.after(ids[26]).map(({ id }) => id)).toEqual(ids.slice(27));
});

test('a log is read in pages and followed, with no gap, no repeat and no secret', async () => {
  const w = world();
  w.env.MY_API_KEY = 'hunter2-hunter2-hunter2';
  await w.add('t', `seq 100000; echo "$MY_API_KEY"; gate go; echo later; ${WORK}`);
  const { get, listen } = await openApi(w);
  await expect.poll(async () => JSON.stringify(await get('/tasks/t.1/logs?limit=2'))).toContain('100000');
  const pages = [await get('/tasks/t/logs')];
  const stream = listen(`/api/tasks/t/logs/events?after=${pages[0].entries.at(-1).cursor}`);
  while (pages[0].more) pages.unshift(await get(`/tasks/t/logs?before=${pages[0].entries[0].cursor}`));
  w.open('go');
  await expect.poll(() => stream.events.at(-1)?.event).toBe('end');
  const entries = [...pages.flatMap((page) => page.entries), ...stream.events.slice(0, -1).flatMap(({ data }) => data)];
  expect(pages.length).toBeGreaterThan(1);
  expect(entries.map(({ cursor: _, ...entry }) => entry)).toEqual(await w.json('logs', 't'));
  expect(JSON.stringify(entries)).not.toContain('hunter2');
});
