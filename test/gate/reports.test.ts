import { spawnSync } from 'node:child_process';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { reportFilesIn } from '../../src/execution/gate/reports/find.ts';
import { lostTests, reportInFiles, reportInOutput } from '../../src/execution/gate/reports/read.ts';
import { narrowed } from '../../src/execution/gate/runners.ts';
import { hasPackageTools } from '../support/confined.ts';
import { homeOf, world } from '../support/fixtures.ts';

/** Each has a test that passes, one that fails, and one that is skipped. */
const FILES = {
  'a.test.js': `const { describe, it } = require('node:test');
    describe('sums', () => { it('good', () => {}); it('bad', () => require('assert').equal(1, 2)); it.skip('no'); });`,
  'empty.test.js': '',
  'test_a.py': `import unittest
class A(unittest.TestCase):
    def test_good(self): pass
    def test_bad(self): assert 1 == 2
    @unittest.skip("")
    def test_no(self): pass
`,
  'go.mod': 'module a\n',
  'a_test.go': `package a\nimport "testing"
    func TestGood(t *testing.T) {}\nfunc TestBad(t *testing.T) { t.Error("1 == 2") }\nfunc TestNo(t *testing.T) { t.Skip() }\n`,
};

test.runIf(hasPackageTools)("real runners' reports give the count, and name what failed", async () => {
  const w = world({}, { files: FILES });
  const store = { home: homeOf(w), mask: (text) => text };
  const env = { ...process.env, NO_COLOR: '1', GOPROXY: 'off', CGO_ENABLED: '0' };
  const read = (command: string) =>
    reportInOutput(spawnSync(`${command} 2>&1`, { shell: true, cwd: w.repo, env }).stdout.toString(), store);
  const bad = (message = '') => ({
    ran: 2,
    failures: [{ name: expect.stringMatching(/bad/i), message: expect.stringContaining(message) }],
  });
  expect(await read('node --test --test-reporter=tap')).toMatchObject({ ...bad('1 == 2'), hasEmptyFiles: true });
  expect(await read('/usr/bin/python3 -m unittest')).toMatchObject(bad());
  expect(await read('go test -vet=off -json')).toMatchObject(bad('1 == 2'));
  expect(await read('go test -vet=off')).toMatchObject({ ...bad(), ran: undefined });
  expect(await read('/usr/bin/pytest --junitxml=reports/junit.xml')).toMatchObject(bad('1 == 2'));
  expect(await reportInFiles(reportFilesIn(w.repo, ['reports/'], 0), store)).toMatchObject(bad('1 == 2'));

  w.write({ 'cut.xml': '<testsuite><testcase name="a"/><testc' });
  expect(await reportInFiles([join(w.repo, 'cut.xml')], store)).toBeUndefined();
});

test('the tests that no longer run are named', async () => {
  const store = { home: homeOf(world()), mask: (text) => text };
  const cargo = (...names: string[]) =>
    reportInOutput(
      `${names.map((name) => `test ${name} ... ok\n`).join('')}test result: ok. ${names.length} passed; 0 failed;`,
      store,
    );
  expect(lostTests(store.home, (await cargo('a', 'b')).names, (await cargo('a', 'c')).names)).toEqual(['b']);
});

test.for([
  ['npm test', ['test/a b.js'], "npm test -- './test/a b.js'"],
  ['uv run python -m pytest -q', ['tests/test_a.py'], 'uv run python -m pytest -q ./tests/test_a.py'],
  ['go test -count=1 ./...', ['a/a_test.go', 'a/b_test.go'], 'go test -count=1 ./a'],
  ['npm test', ['tests/test_a.py'], null],
  ['npm run all', ['test/a.js'], null],
  ['pytest | tail', ['test_a.py'], null],
] as const)('%s for %s', ([run, files, command]) => {
  const recipes = new Map([['package.json', '{"scripts": {"test": "xo && jest", "all": "jest && tsd"}}']]);
  expect(narrowed({ run }, files, recipes)).toBe(command);
});

test("pytest's failed subtests are not counted as tests", async () => {
  const store = { home: homeOf(world()), mask: (text) => text };
  const output = `SUBFAILED[one] test_a.py::A::test_rows - AssertionError: 1 != 2
SUBFAILED(n=2) test_a.py::A::test_rows - AssertionError: 2 != 3
2 failed, 3 passed, 5 subtests passed in 0.12s
`;
  expect(await reportInOutput(output, store)).toMatchObject({ ran: 3 });
});
