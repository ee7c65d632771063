import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { sandboxFault } from '../../src/execution/agents/claude/sandbox.ts';
import { withModel, world } from '../support/fixtures.ts';
import { bash, write } from '../support/mock-model.ts';
import { causes, kill } from '../support/world.ts';

const hasSandbox = (await sandboxFault({ PATH: '/usr/bin:/bin' })) === null;

const PROJECT = {
  'package.json': JSON.stringify({ name: 'sum', scripts: { test: 'node sum.test.js' } }),
  'sum.js': 'module.exports = (a, b) => a - b;\n',
  'sum.test.js': "require('assert').equal(require('./sum.js')(2, 3), 5);\n",
  '.gitignore': 'node_modules\n',
};
const read = (file_path: string) => ({ tool: 'Read', input: { file_path } });

test('run takes Claude Code through fail, resume and pass', async () => {
  const w = world({ agent: 'claude' }, { files: PROJECT });
  const model = await withModel(w, [
    read('sum.js'),
    write('sum.js', 'module.exports = (a, b) => a * b;\n'),
    { text: 'Fixed, I am sure.' },
    write('sum.js', 'module.exports = (a, b) => a + b;\n'),
    bash('npm test'),
    { text: 'It adds now.' },
  ]);
  const { status, stdout, stderr } = await w.heeler(
    'run',
    'fix the failing test',
    '--check',
    'npm test',
    '--id',
    'fix',
  );

  expect(status, stderr).toBe(0);
  expect(stderr).toMatch(
    /fix\.1 > Write sum\.js[\s\S]*FAIL 1 of 3[\s\S]*fix\.2 started on claude, in the same conversation/,
  );
  expect(stdout).toMatch(
    /fix done \(PASS\)[\s\S]*Branch: heeler\/fix[\s\S]*Cost: \$0\.0048, paid by API key[\s\S]*Next: heeler diff fix/,
  );
  expect(model.requests[3]).toContain('Fixed, I am sure.');
  expect(model.requests[3]).toContain('6 == 5');
  expect(model.requests[0]).toContain('heeler commits them');
  expect(w.git('show', 'heeler/fix:sum.js')).toContain('a + b');
  expect(w.git('diff', '--name-only', 'main', 'heeler/fix')).toBe('sum.js');
  expect(w.git('status', '--porcelain')).toBe('');
  expect((await w.heeler('report', 'fix')).stdout).toMatch(
    /Tokens: 600 in, 120 out[\s\S]*\| Write \| 2 \|[\s\S]*\| sum\.js \| 2 \|/,
  );
});

test('under default permissions it can edit, install a package and run the tests', async () => {
  const w = world(
    { agent: 'claude' },
    {
      files: {
        ...PROJECT,
        'vendor/add/package.json': '{"name":"add","version":"1.0.0"}',
        'vendor/add/index.js': 'module.exports = (a, b) => a + b;',
      },
    },
  );
  await withModel(w, [
    bash('npm install ./vendor/add'),
    read('sum.js'),
    write('sum.js', "module.exports = require('add');\n"),
    bash('npm test 2>&1 | tail -5'),
    { text: 'Done.' },
  ]);
  w.write({ 'heeler.toml': 'setup = "npm install"\n' });
  const task = await w.run('t', undefined, '--check', 'npm test');
  expect(task).toMatchObject({ state: 'done', overall: 'PASS', retry_count: 0 });
  expect((await w.heeler('logs', 't')).stdout).not.toContain('denied');
});

test.skipIf(!hasSandbox)(
  'unconfined, any command runs inside its own sandbox, which lets it write the caches',
  async () => {
    const w = world({ agent: 'claude', confine: false });
    const cached = join(w.env.HOME, '.cache/cached');
    const outside = join(w.env.HOME, 'escaped');
    const writeWithNode = (path: string) => bash(`node -e "fs.writeFileSync('${path}', 'x')"`);
    await withModel(w, [writeWithNode('inside.txt'), writeWithNode(outside), writeWithNode(cached), { text: 'Done.' }]);
    expect(await w.run('t')).toMatchObject({ state: 'done', changed_files: ['inside.txt'] });
    expect([existsSync(outside), existsSync(cached)]).toEqual([false, true]);
  },
);

test.skipIf(!hasSandbox)(
  "a kill inside the sandbox leaves no placeholder in the commit or the user's repository",
  async () => {
    const w = world({ agent: 'claude', confine: false });
    await withModel(w, [bash('touch ready && sleep 60'), { text: 'Done.' }]);
    await w.add('t');
    await expect.poll(() => existsSync(join(w.home, 'worktrees/t/ready'))).toBe(true);
    kill((await w.show('t')).live.pid);
    const task = await w.ended('t');
    expect(causes(task)[0]).toBe('process_gone');
    expect(task).toMatchObject({ state: 'done', changed_files: ['ready'] });
    expect(existsSync(join(w.repo, '.git/config.lock'))).toBe(false);
  },
);

test('without a working sandbox, a denied command escalates with the line that allows it', async () => {
  const w = world({ agent: 'claude' });
  w.write({ bwrap: '#!/bin/sh\necho "setting up uid map: Permission denied" >&2; exit 1' }, join(w.root, 'bin'));
  const generate = bash(`node -e "fs.writeFileSync('made.txt', 'x')"`);
  await withModel(w, [generate, { text: 'I was not allowed.' }, generate, { text: 'Done.' }]);
  expect(await w.run('t')).toMatchObject({ state: 'escalated', reason: 'permission_denied' });
  expect((await w.json('inbox'))[0].text).toMatch(/Denied: Bash: node -e.*\nTo allow it: permissions = "shell"/);

  w.write({ 'heeler.toml': 'permissions = "shell"\n' });
  await w.heeler('retry', 't');
  expect(await w.ended('t')).toMatchObject({ state: 'done', changed_files: ['made.txt'] });
});

test('an escalation names what an earlier attempt was denied', async () => {
  const w = world({ agent: 'claude', gate: { max_failures: 2 } });
  w.write({ bwrap: '#!/bin/sh\nexit 1' }, join(w.root, 'bin'));
  await withModel(w, [write('a.txt', 'a'), bash('node -e "fix()"'), { text: 'Not allowed.' }, { text: 'I give up.' }]);
  expect(await w.run('t', undefined, '--check', 'false')).toMatchObject({ reason: 'max_failures' });
  expect((await w.json('inbox'))[0].text).toMatch(/Denied: Bash: node -e.*\nTo allow it/);
});

test('tell reaches the running model, once', async () => {
  const w = world({ agent: 'claude', permissions: 'shell' });
  const model = await withModel(w, [
    bash('touch "$OUT/ready"; while [ ! -e "$OUT/go" ]; do sleep 0.1; done'),
    write('big.txt', 'x'.repeat(200_000)),
    { text: 'Done.' },
  ]);
  await w.add('t');
  await expect.poll(() => existsSync(join(w.out, 'ready'))).toBe(true);
  expect((await w.heeler('tell', 't', 'Use "tabs", 탭을 $(쓰세요)')).stdout).toContain('The running agent gets it');
  w.open('go');
  expect((await w.ended('t')).messages).toEqual([{ text: 'Use "tabs", 탭을 $(쓰세요)', heard_by: 't.1' }]);
  expect(model.requests.at(-1)?.split('탭을 $(쓰세요)')).toHaveLength(2);
  expect(model.requests.at(-1)).not.toMatch(/hook (blocking )?error/i);
});

test('heeler blocked works from its shell under default permissions', async () => {
  const w = world({ agent: 'claude' });
  await withModel(w, [bash('heeler blocked "Which database?"'), { text: 'I asked.' }]);
  expect(await w.run('t')).toMatchObject({
    state: 'escalated',
    reason: 'blocked',
    detail: 'The agent asks: Which database?',
  });
});

test('as a reviewer it gives a structured verdict', async () => {
  const w = world({ gate: { reviewer: 'claude' } });
  const verdict = (input: object) => ({ tool: 'StructuredOutput', input });
  const model = await withModel(w, [
    verdict({ verdict: 'fail', reason: 'Say please.' }),
    verdict({ verdict: 'pass', reason: 'Polite.' }),
  ]);
  expect(await w.run('t', undefined, '--check', 'true')).toMatchObject({
    overall: 'PASS',
    retry_count: 1,
    cost_usd: 0.0016,
  });
  expect(model.requests[0]).toContain('+t.1');
  expect(w.read('t.2.prompt')).toContain('Say please.');
});

test('a background command is waited for, and its second result counts', async () => {
  const w = world({ agent: 'claude', permissions: 'shell' });
  await withModel(w, [
    bash('sleep 5; echo late >late.txt', { run_in_background: true }),
    { text: 'Started.' },
    { text: 'It has finished.' },
  ]);
  expect(await w.run('t')).toMatchObject({
    state: 'done',
    summary: 'It has finished.',
    changed_files: ['late.txt'],
    cost_usd: 0.0024,
  });
});
