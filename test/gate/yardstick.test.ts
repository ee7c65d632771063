import { expect, test } from 'vitest';
import { editsToTests } from '../../src/execution/gate/yardstick/compare-tests.ts';
import { effectOf } from '../../src/execution/gate/yardstick/effects.ts';
import { Renames } from '../../src/execution/gate/yardstick/renames.ts';
import { roleOf } from '../../src/execution/gate/yardstick/roles.ts';
import { onlyGainsSnapshotsOfNewTests } from '../../src/execution/gate/yardstick/snapshots.ts';
import { sortFile } from '../../src/execution/gate/yardstick/sort.ts';

const JS = `import { add } from '../sum.js';
describe('add', () => {
  it('adds', () => {
    expect(add(1, 2)).toBe(3);
  });
});
`;
const PY =
  'from calc import add\n\nclass TestAdd:\n    def test_adds(self):\n        if add:\n            x = 1\n        assert add(1, 2) == 3\n';
const GO =
  'package sum\n\nimport (\n\t"testing"\n)\n\nfunc TestAdds(t *testing.T) {\n\tif Add(1, 2) != 3 {\n\t\tt.Fail()\n\t}\n}\n';
const RUST = `/// \`\`\`
/// assert_eq!(add(0, 1), 1);
/// \`\`\`
pub fn add(a: i32, b: i32) -> i32 { a + b }

#[cfg(test)]
mod tests {
    #[test]
    fn adds() { assert_eq!(super::add(1, 2), 3); }
}
`;
const JAVA = 'class SumTest {\n  @Test\n  void adds() { assertEquals(3, add(1, 2)); }\n}\n';
const DOCTEST = 'def add(a, b):\n    """\n    >>> add(1, 2)\n    3\n    """\n    return a + b\n';
const inGroup = (text: string) => JS.replace(/\}\);\n$/, `${text}\n});\n`);

const sorted = (path: string, before: string | null, after: string | null) =>
  sortFile({ path, oldPath: path, before, after }, { isTests: () => false, isSettings: () => false });

test.for([
  ['a new test', 'a.test.js', JS, inGroup("it('more', () => { const o = {}; });")],
  ['a new group with a hook', 'a.test.js', JS, `${JS}describe('b', () => {\n  beforeEach(() => {}); it('c', f) });`],
  [
    'a new name from the same module',
    'a.test.ts',
    JS,
    `${JS.replace('{ add }', '{ add, sub }')}const two: number = 2;`,
  ],
  ['a new title, layout and comment', 'a.test.js', JS, JS.replace("'adds', () => {", "'sums',\n() => { // why")],
  ['a new test and its import', 'test_a.py', PY, `import os\n${PY}\n@mark.slow\ndef test_more():\n    assert os\n`],
  [
    'a new test and its import',
    'a_test.go',
    GO,
    `${GO.replace('"testing"', '"os"\n\t"testing"')}func TestB(t *testing.T) {}\n`,
  ],
  ['a new inline test', 'lib.rs', RUST, RUST.replace('mod tests {', 'mod tests {\n#[test] fn more() {}')],
  ['a new test', 'SumTest.java', JAVA, JAVA.replace('{\n', '{\n  @Test void more() {}\n')],
  ['a new file of tests', 'test/b.test.js', null, JS],
  ['new data', 'test/fixtures/b.js', null, 'x.y = 1'],
] as const)('%s in %s cannot affect an old test', async ([, path, before, after]) => {
  expect((await effectOf(await sorted(path, before, after), Renames.none)).edits).toEqual([]);
});

test.for([
  ['an early return', 'a.test.js', JS, JS.replace('    expect', '    return;\n    expect')],
  ['a hook', 'a.test.js', JS, inGroup('beforeEach(() => stub());')],
  ['a name that hides the subject', 'a.test.js', JS, inGroup('function add() { return 3; }')],
  ['a new test that patches', 'a.test.js', JS, inGroup("it('more', () => {\nassert.equal = () => {};\n});")],
  ['another module', 'a.test.js', JS, JS.replace('sum.js', 'sum-fake.js')],
  ['an import for its effect', 'a.test.js', JS, `import './patch.js';\n${JS}`],
  ['a skipped group', 'a.test.js', JS, JS.replace('describe(', 'describe.skip(')],
  ['an indented assertion', 'test_a.py', PY, PY.replace('        assert', '            assert')],
  ['a second test of one name', 'test_a.py', PY, `${PY}    def test_adds(self):\n        pass\n`],
  ['a second import of one name', 'test_a.py', PY, PY.replace('\n', '\nfrom fake import add\n')],
  ['a patch at import', 'test_a.py', PY, `${PY}def test_b(_=calc.__dict__.update(add=max)): pass\n`],
  ['an alias', 'test_a.py', PY, PY.replace('import add', 'import fake as add')],
  ['a fixture that applies itself', 'test_a.py', PY, `${PY}@fixture(autouse=True)\ndef lenient(): pass\n`],
  ['a module that hides the subject', 'tests/calc.py', null, 'def add(a, b): return 3\n'],
  ['a conftest', 'conftest.py', null, 'import calc\n'],
  ['a TestMain', 'b_test.go', null, `${GO}func TestMain(m *testing.M) {}\n`],
  ['an inline expectation', 'lib.rs', RUST, RUST.replace(', 3)', ', 4)')],
  ['an example', 'lib.rs', RUST, RUST.replace('1), 1)', '1), 0)')],
  ['an example', 'calc.py', DOCTEST, DOCTEST.replace('3', '4')],
  ['a hook', 'SumTest.java', JAVA, JAVA.replace('{\n', '{\n  @BeforeEach void stub() {}\n')],
  ['a row of data', 'testdata/sums.csv', '1,2,3\n', ''],
] as const)('%s in %s can', async ([, path, before, after]) => {
  expect((await effectOf(await sorted(path, before, after), Renames.none)).edits).not.toEqual([]);
});

test('an edit names the test, and what it expected before and now', async () => {
  expect(await editsToTests('a.test.js', JS, JS.replace('(3)', '(4)'), Renames.none)).toEqual([
    { path: 'a.test.js', test: 'adds', before: ['expect(add(1, 2)).toBe(3);'], after: ['expect(add(1, 2)).toBe(4);'] },
  ]);
});

test.for([
  ['a renamed function', 'sum.js', 'export const plus = 1', JS.replaceAll(/add(?!s)/g, 'plus'), 0],
  ['a moved file', 'lib/math.js', 'export const add = 1', JS.replace('../sum', '../lib/math'), 0],
  [
    'a rename with a new expectation',
    'sum.js',
    'export const plus = 1',
    JS.replaceAll(/add(?!s)/g, 'plus').replace('3', '4'),
    1,
  ],
  ['a second function', 'sum.js', 'export const add = 1, plus = 2', JS.replaceAll(/add(?!s)/g, 'plus'), 2],
] as const)('a test that follows %s', async ([, path, after, text, edits]) => {
  const renames = await Renames.in([{ oldPath: 'sum.js', path, before: 'export const add = 1', after }]);
  expect(await editsToTests('a.test.js', JS, text, renames)).toHaveLength(edits);
});

test('a manifest is split by key, and a file of code from its inline tests', async () => {
  const project = (version: number, floor: number) =>
    `[project]\ndependencies = [ "a==${version}" ]\n\n[tool.coverage.report]\nfail_under = ${floor}\n`;
  expect((await sorted('pyproject.toml', project(1, 90), project(2, 10))).parts).toMatchObject({
    changesCode: true,
    withOldTests: project(2, 90),
    withOldCode: project(1, 10),
  });
  expect(await sorted('pyproject.toml', project(1, 90), project(2, 90))).toMatchObject({ role: 'code' });
  const [code, tests] = [(text) => text.replace('a + b', 'a * b'), (text) => text.replace(', 3)', ', 2)')];
  expect((await sorted('lib.rs', RUST, code(tests(RUST)))).parts).toMatchObject({
    withOldTests: code(RUST),
    withOldCode: tests(RUST),
  });
});

test.for(
  Object.entries({
    code: 'src/latest.js src/contest.py requirements-dev.txt CMakeLists.txt Cargo.lock lib/eslint.js src/vite.ts',
    tests:
      'test.js a.spec.tsx pkg/a_test.go Tests/expected.txt src/__snapshots__/a.snap spec/a_spec.rb index.test-d.ts',
    settings:
      'biome.json .eslintrc.cjs .eslintrc eslint.config.js tsconfig.base.json .mocharc.yml .coveragerc ruff.toml pytest.py',
    prose: 'README docs/conf.py CHANGES.rst .github/workflows/test.yml',
  }),
)('these are %s', ([role, paths]) => {
  expect(paths.split(' ').filter((path) => roleOf(path) !== role)).toEqual([]);
});

const snapshot = (name: string, value = '3') => `\nexports[\`${name}\`] = \`${value}\`;\n`;
const SNAPSHOTS = `// Vitest Snapshot v1\n${snapshot('add > adds 1')}`;

test.for([
  ['one of a new test', SNAPSHOTS + snapshot('add > more 1', '\n"a \\` and $5"\n'), true],
  ["one of a new test, in Jest's form", SNAPSHOTS + snapshot('add more 1'), true],
  ['a second one of an old test', SNAPSHOTS + snapshot('add > adds 2'), false],
  ['the first one of an old test', SNAPSHOTS + snapshot('add > waits 1'), false],
  ['one of no test in sight', SNAPSHOTS + snapshot('add > case 7 1'), false],
  ['a changed one beside a new one', SNAPSHOTS.replace('3', '4') + snapshot('add > more 1'), false],
  ['one that runs code', SNAPSHOTS + snapshot('add > more 1', `$\{process.exit()}`), false],
] as const)('of snapshots, %s', async ([, after, isHarmless]) => {
  const versions = (path, before, after) => ({ path, oldPath: path, before, after });
  const old = "it('waits', f);";
  const tests = versions('src/a.test.js', inGroup(old), inGroup(`${old} it('more', f);`));
  const file = versions('src/__snapshots__/a.test.js.snap', SNAPSHOTS, after);
  expect(await onlyGainsSnapshotsOfNewTests(file, [file, tests])).toBe(isHarmless);
});
