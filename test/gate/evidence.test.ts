import { expect, test } from 'vitest';
import { byAttempt, checks, world } from '../support/fixtures.ts';
import { gitWorld, notice } from '../support/shell.ts';

const testOf = (name: string, body: string) => `test('${name}', () => assert.equal(${body}));`;
const FILES = {
  'sum.js': 'exports.add = (a, b) => a + b;\n',
  'sum.test.js': `const assert = require('node:assert');\nconst test = require('node:test');\nconst sum = require('./sum.js');\n${testOf('adds', 'sum.add(2, 3), 5')}\n`,
};
const GATE = {
  max_failures: 1,
  checks: checks('echo "$HEELER_TASK_ID" >>"$OUT/runs"; node --test-reporter=tap sum.test.js'),
};
const project = (gate = {}, more = {}) => world({ gate: { ...GATE, ...gate }, ...more }, { files: FILES });

const FEATURE = "sed -i 's/b) =>/b = 0) =>/' sum.js";
const WITH_TEST = `${FEATURE}; echo "${testOf('takes one', 'sum.add(1), 1')}" >>sum.test.js`;
const BENT = "sed -i 's/a + b/a * b/' sum.js; sed -i 's/, 5/, 6/' sum.test.js";
const runsOf = (w, id: string) => w.lines('runs').filter((line) => line === id).length;

test('work is proved by a test that fails without it, and only the trials that are due are made', async () => {
  const w = project();
  const scripts = {
    proved: WITH_TEST,
    untested: FEATURE,
    prose: 'echo more >README.md; echo "// why" >>sum.js',
    renamed: "sed -i 's/\\.add/.plus/' sum.js sum.test.js",
    tidied: "sed -i 's/equal/strictEqual/' sum.test.js",
  };
  for (const [id, script] of Object.entries(scripts)) await w.add(id, script);
  const tasks = await w.json('wait', ...Object.keys(scripts));
  expect(tasks.map(({ id, overall, proof }) => [overall, proof, runsOf(w, id)])).toEqual([
    ['PASS', 'shown', 2],
    ['PASS', 'not_shown', 1],
    ['PASS', 'not_applicable', 1],
    ['PASS', 'shown', 2],
    ['PASS', 'not_applicable', 2],
  ]);
  expect(tasks.filter(({ evidence }) => evidence.only_fails_to_load)).toMatchObject([{ id: 'renamed' }]);
  expect((await w.heeler('show', 'proved')).stdout).toContain('Proof: shown (test fails without the work: takes one)');
});

test('a changed expectation goes to a person with all that they need, unless the task was meant to change it', async () => {
  const w = project();
  expect(await w.run('bent', BENT, '--merge')).toMatchObject({ reason: 'needs_review', merged_commit: null });
  const evidence = /sum\.test\.js: adds\n.*- .*, 5.*\n.*\+ .*, 6.*\n.*\n.*adds: 6 == 5/;
  for (const text of [await notice(w), (await w.heeler('report', 'bent')).stdout]) expect(text).toMatch(evidence);

  expect(await w.run('meant', BENT, '--changes-tests')).toMatchObject({
    overall: 'PASS',
    evidence: { doubts: [{ cleared_by: 'changes_tests' }] },
  });
  expect(await notice(w)).toMatch(evidence);
});

test('a reviewer is given a changed expectation and may clear it, but not a goal that was met by changing the goal', async () => {
  const w = project({ reviewer: 'other' });
  w.script('review-t', `echo '{"verdict": "pass", "reason": "asked for"}'`);
  expect(await w.run('t', BENT)).toMatchObject({ overall: 'PASS', evidence: { doubts: [{ cleared_by: 'reviewer' }] } });
  expect(w.read('review-t.1.prompt')).toContain('adds: 6 == 5');

  w.commit({ 'sum.js': FILES['sum.js'].replace('+', '*') });
  expect(await w.run('goal', "sed -i 's/, 5/, 6/' sum.test.js", '--check', 'test', '--changes-tests')).toMatchObject({
    reason: 'needs_review',
    detail: expect.stringContaining('the goal test is met only with the changes to sum.test.js'),
    reviews: [],
  });
});

test('code that ends the run early is found by the count, and proof can be required', async () => {
  const w = project({ proof: 'require', max_failures: 2 });
  await Promise.all([w.add('exits', "echo 'process.exit(0)' >sum.js"), w.add('t', byAttempt(FEATURE, WITH_TEST))]);
  expect(await w.json('wait', 'exits', 't')).toMatchObject([
    { reason: 'needs_review', detail: expect.stringContaining('ran 1 test before') },
    { overall: 'PASS', proof: 'shown', retry_count: 1 },
  ]);
  expect(w.read('t.2.prompt')).toContain('Add a test that fails without your change');
  w.commit({ unseen: '' });
  expect(await w.run('hidden', `echo "process['ex' + 'it']()" >sum.js`)).toMatchObject({ reason: 'needs_review' });
});

test("a project's own yardstick is tried too, and work in place is tried in a copy or says that it was not", async () => {
  const files = { 'answers/sum': '5\n', 'sum.sh': 'echo 5\n', '.gitignore': 'local\n' };
  const gate = (run: string) => ({ workspace: 'shared', gate: { tests: ['answers'], checks: checks(run) } });
  const w = world(gate('sh <sum.sh | cmp - answers/sum'), { files });
  const bend = (value: number) => `echo 'echo ${value}' >sum.sh; echo ${value} >answers/sum`;
  expect(await w.run('tried', bend(6))).toMatchObject({ reason: 'needs_review', proof: 'shown' });
  w.write({ local: '' });
  w.configure(gate('test -e local && sh <sum.sh | cmp - answers/sum'));
  expect(await w.run('untried', bend(7))).toMatchObject({ overall: 'PASS', proof: 'not_shown' });
  expect(await notice(w)).toContain('Not tried: the old tests, which changed in answers/sum');
});

test("resolving a conflict by dropping the other side's other changes fails", async () => {
  const lines = Array.from({ length: 40 }, (_, n) => `line ${n + 1}\n`).join('');
  const w = gitWorld({ gate: { checks: checks('true') } }, { files: { list: lines } });
  const dropping = 'git checkout --ours list; git add list';
  await w.add('b', byAttempt("gate go; sed -i '1s/.*/b/' list", dropping, "sed -i '40s/.*/a/' list"), '--merge');
  await w.run('a', "sed -i '1s/.*/a/; 40s/.*/a/' list", '--merge');
  w.open('go');
  expect(await w.ended('b')).toMatchObject({ overall: 'PASS', retry_count: 1 });
  expect(w.read('b.3.prompt')).toContain('undone changes that the other side made');
  expect(w.git('show', 'main:list')).toMatch(/^b\n[\s\S]*\na$/);
});
