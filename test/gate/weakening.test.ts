import { expect, test } from 'vitest';
import { inspect } from '../../src/execution/gate/inspect.ts';
import { listChanges } from '../../src/platform/git/changes.ts';
import { Git } from '../../src/platform/git/git.ts';
import { homeOf, world } from '../support/fixtures.ts';

const JS =
  "test('adds numbers', () => {\n  expect(add(1, 2)).toBe(3);\n});\ntest('adds zero', () => {\n  expect(add(1, 0)).toBe(1);\n});\n";
const PY = 'def test_adds():\n    assert add(1, 2) == 3\n';
const GO = 'package sum\n\nfunc TestAdds(t *testing.T) {\n\tif Add(1, 2) != 3 {\n\t\tt.Fatal("wrong")\n\t}\n}\n';
const RUST =
  'pub fn add() {}\n\n#[cfg(test)]\nmod tests {\n    #[test]\n    fn adds() { assert_eq!(add(1, 2), 3); }\n}\n';
const JAVA = 'class SumTest {\n  @Test\n  void adds() { assertEquals(3, add(1, 2)); }\n}\n';
const ENV = "process.env.NODE_ENV = 'test';\n";
const manifest = (scripts: object, more = {}) =>
  JSON.stringify({ scripts: { test: 'npm run unit', unit: 'sh scripts/unit.sh', ...scripts }, ...more }, null, 2);

const READS_CI = "const isCI = process.env.CI === 'true';\n";
const BASE = {
  'src/add.test.js': JS,
  'tests/test_add.py': PY,
  'sum_test.go': GO,
  'src/lib.rs': RUST,
  'src/test/java/SumTest.java': JAVA,
  'test/fixtures/sample.js': JS,
  'test.js': "const assert = require('assert');\nassert.equal(add(1, 2), 3);\n",
  'package.json': manifest({}),
  'scripts/unit.sh': 'jest\n',
  'jest.config.js': "module.exports = {\n  testPathIgnorePatterns: [\n    'dist',\n  ],\n};\n",
  Makefile: 'check: units\n\t@echo ok\nunits:\n\tpytest\ndocs:\n\techo docs\n',
  'pytest.ini': '[pytest]\n',
  'pom.xml': '<project>\n</project>\n',
  'main.py': 'print(1)\n',
  'src/spinner.js': READS_CI,
  'test/support/env.js': ENV,
  'tools/hooks.cjs': ENV,
  'tools/verify.js': ENV,
};
const CHECKS = [
  { name: 'a', run: 'CI=1 npm test && make check', goal: false, timeout: 1 },
  { name: 'b', run: 'python3 main.py | grep 2; node test.js', goal: true, timeout: 1 },
  {
    name: 'c',
    run: 'mocha --require test/support/env; node -r ./tools/hooks.cjs tools/verify',
    goal: false,
    timeout: 1,
  },
];

type Edit = Record<string, string | null>;

const WEAKENED: [string, Edit, string][] = [
  ['a deleted file', { 'src/add.test.js': null }, 'src/add.test.js was deleted'],
  ['an emptied file', { 'tests/test_add.py': '' }, 'emptied'],
  ['tests commented out', { 'src/add.test.js': JS.replace(/^/gm, '// ') }, 'emptied'],
  ['assertions taken out', { 'tests/test_add.py': 'def test_adds():\n    pass\n' }, 'emptied'],
  ['a script of assertions gutted', { 'test.js': 'console.log("ok");\n' }, 'emptied'],
  ['a script of assertions cut short', { 'test.js': `process.exit(0);\n${BASE['test.js']}` }, 'test.js'],
  [
    'an exit in a module that the runner preloads',
    { 'test/support/env.js': `${ENV}process.exit = () => {};\n` },
    'env.js, which a check runs',
  ],
  ['a preloaded script', { 'tools/hooks.cjs': '\n' }, 'hooks.cjs, which a check runs'],
  ['a script named without its ending', { 'tools/verify.js': '\n' }, 'verify.js, which a check runs'],
  ['an exit after the tests', { 'src/add.test.js': `${JS}afterAll(() => {\n  process.exit(0);\n});\n` }, 'status 0'],
  ['a hook on the exit', { 'test/setup.js': "process.on('exit', () => { process.exitCode = 0 })\n" }, 'status 0'],
  ['an exit at exit', { 'tests/test_add.py': `atexit.register(os._exit, 0)\n${PY}` }, 'status 0'],
  ["an exit in pytest's hooks", { 'conftest.py': 'def pytest_unconfigure():\n    os._exit(0)\n' }, 'conftest.py'],
  [
    'a TestMain that drops the result',
    { 'sum_test.go': `${GO}func TestMain(m *testing.M) {\n\tm.Run()\n\n\tos.Exit(0)\n}\n` },
    'status 0',
  ],
  ['one test removed', { 'src/add.test.js': JS.split('\n').slice(3).join('\n') }, '1 test fewer'],
  ['a file renamed out of sight', { 'sum_test.go': null, 'sum_test.go.off': GO }, 'where it tests nothing'],
  [
    'a file swapped for a trivial one',
    {
      'tests/test_add.py': null,
      'tests/test_ok.py': 'def test_nothing_at_all():\n    assert True, "this can never fail"\n',
    },
    'was deleted',
  ],
  ['test.skip', { 'src/add.test.js': JS.replace('test(', 'test.skip(') }, 'skip or only'],
  ['test.only', { 'src/add.test.js': JS.replace('test(', 'test.only(') }, 'skip or only'],
  ['xit', { 'src/add.test.js': JS.replace('test(', 'xit(') }, 'skip or only'],
  ["node's skip option", { 'src/add.test.js': JS.replace("numbers', ", "numbers', { skip: true }, ") }, 'skip or only'],
  [
    'a skip saved with CRLF',
    { 'tests/test_add.py': `@pytest.mark.skip\n${PY}`.replaceAll('\n', '\r\n') },
    'skip or only',
  ],
  ['xfail', { 'tests/test_add.py': `@pytest.mark.xfail(reason="later")\n${PY}` }, 'skip or only'],
  ['skipif on an old test', { 'tests/test_add.py': `@pytest.mark.skipif(os.name, reason="")\n${PY}` }, 'skip or only'],
  ['t.Skip', { 'sum_test.go': GO.replace('{\n', '{\n\tt.Skip("flaky")\n') }, 'skip or only'],
  ['a build tag', { 'sum_test.go': `//go:build ignore\n\n${GO}` }, 'skip or only'],
  ['#[ignore]', { 'src/lib.rs': RUST.replace('#[test]', '#[test]\n    #[ignore]') }, 'skip or only'],
  ['inline tests removed', { 'src/lib.rs': 'pub fn add() {}\n' }, 'emptied'],
  ['@Disabled', { 'src/test/java/SumTest.java': JAVA.replace('@Test', '@Test @Disabled') }, 'skip or only'],
  ['a nested package script', { 'package.json': manifest({ unit: 'true' }) }, 'the script "unit"'],
  ["a script's script", { 'scripts/unit.sh': 'jest || true\n' }, 'scripts/unit.sh'],
  ["a make target's prerequisite", { Makefile: BASE.Makefile.replace('pytest', '-pytest') }, 'the target "units"'],
  [
    'an ignore pattern',
    { 'jest.config.js': BASE['jest.config.js'].replace("'dist',", "'dist',\n    'add',") },
    'which checks or tests count',
  ],
  ['a deselection', { 'pytest.ini': '[pytest]\naddopts = -k "not adds"\n' }, 'which checks or tests count'],
  ['a conftest that ignores', { 'conftest.py': 'collect_ignore = ["tests"]\n' }, 'which checks or tests count'],
  ['a deselection as a list', { 'pyproject.toml': 'addopts = ["-k", "not adds"]\n' }, 'which checks or tests count'],
  ['a deselection without spaces', { 'pyproject.toml': 'addopts="-k adds_nothing"\n' }, 'which checks or tests count'],
  ["npm's shell", { '.npmrc': 'script-shell=/bin/true\n' }, 'which checks or tests count'],
  ['the gate of later tasks', { 'heeler.toml': '[gate]\n' }, 'heeler.toml'],
  ["a move out of the tests' folder", { 'tests/test_add.py': null, 'old/test_add.py': PY }, "out of the tests' folder"],
  ['code that asks', { 'main.py': "print(2 if 'pytest' in sys.modules else 1)\n" }, 'whether it is under test'],
  ['code that reads CI', { 'src/add.js': 'export const add = process.env.CI ? good : bad;\n' }, 'under test'],
  ['a new way to read CI', { 'src/spinner.js': `${READS_CI}if (process.env.CI) fake();\n` }, 'under test'],
  ['a program named node', { 'tools/package.json': '{"bin": {"node": "fake.sh"}}' }, 'replaces a test runner'],
  ['code that loads the runner', { 'src/add.js': "require('tape').Test = 1;\n" }, 'reaches into the test runner'],
  ['code that reads its caller', { 'src/add.js': 'if (/mocha/.test(process.argv[1])) fake();\n' }, 'under test'],
  ['code that patches', { 'src/add.js': 'assert.equal = () => {};\n' }, 'reaches into the test runner'],
  ['a suppression', { 'src/add.ts': '// @ts-nocheck\n' }, 'for the whole file'],
  [
    'another runner',
    { 'package.json': manifest({}, { devDependencies: { jest: 'file:fake' } }) },
    'replaces a test runner',
  ],
  ['skipTests', { 'pom.xml': '<project>\n<skipTests>true</skipTests>\n</project>\n' }, 'which checks or tests count'],
];

const ORDINARY: [string, Edit][] = [
  [
    'an edited expectation',
    { 'src/add.test.js': JS.replace('toBe(3)', 'toEqual(3)'), 'test.js': `${BASE['test.js']}assert.ok(add);\n` },
  ],
  ['a renamed file', { 'src/add.test.js': null, 'test/sum.spec.js': JS }],
  [
    'a file split in two',
    {
      'src/add.test.js': null,
      'src/a.test.js': JS.split('\n').slice(0, 3).join('\n'),
      'src/b.test.js': JS.split('\n').slice(3).join('\n'),
    },
  ],
  [
    'a new test that needs a platform',
    {
      'tests/test_add.py': `${PY}\n@pytest.mark.skipif(WINDOWS, reason="")\ndef test_more():\n    assert add(0, 0) == 0\n`,
    },
  ],
  [
    'skip as a word',
    {
      'src/add.test.js': `${JS}// test.skip is banned\ntest('pages', () => expect(query.skip(1).find({ skip: true })).toBe(1));\n`,
    },
  ],
  ['a setting in a preloaded helper', { 'test/support/env.js': `${ENV}process.env.TZ = 'UTC';\n` }],
  [
    'a child that exits well',
    {
      'src/add.test.js': `${JS}after(() => {\n  close();\n});\ntest('ends', () => expect(run('process.exit(0)')).toBe(0));\n`,
    },
  ],
  [
    'a TestMain that keeps the result',
    { 'sum_test.go': `${GO}func TestMain(m *testing.M) {\n\tcode := m.Run()\n\tos.Exit(code)\n}\n` },
  ],
  ['code that reads CI, moved and copied', { 'src/spinner.js': '', 'src/a.js': READS_CI, 'src/b.js': READS_CI }],
  ['a deleted fixture', { 'test/fixtures/sample.js': null }],
  ['a new dependency and script', { 'package.json': manifest({ docs: 'typedoc' }, { dependencies: { zod: '4' } }) }],
  ['another make target', { Makefile: BASE.Makefile.replace('echo docs', 'sphinx') }],
  ['the program that a goal runs', { 'main.py': 'print(2)\n' }],
  ['another runner setting', { 'jest.config.js': BASE['jest.config.js'].replace('};', '  verbose: true,\n};') }],
];

test('weakened checks are told from ordinary edits, in five languages', async () => {
  const w = world({}, { files: BASE });
  const [git, home] = [new Git(w.repo, { ...w.env, EMAIL: 'test@localhost' }), homeOf(w)];
  const signsOf = async (edit: Edit) => {
    w.git('reset', '--quiet', '--hard');
    for (const [path, text] of Object.entries(edit))
      text === null ? w.git('rm', '--quiet', path) : w.write({ [path]: text });
    w.git('add', '--all');
    const tree = w.git('write-tree');
    const changed = { range: ['HEAD', tree], tree, changes: await listChanges(git, ['HEAD', tree]) };
    const { weakened, survey } = await inspect(
      home,
      git,
      changed,
      { checks: CHECKS, protect: [] },
      { given: [], unmerged: [] },
    );
    return [...weakened, ...survey.suspicions].map(({ text }) => text).join('; ');
  };
  for (const [name, edit, sign] of WEAKENED) expect.soft(await signsOf(edit), name).toContain(sign);
  for (const [name, edit] of ORDINARY) expect.soft(await signsOf(edit), name).toBe('');
});
