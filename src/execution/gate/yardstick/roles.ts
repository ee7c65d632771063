import { basename } from 'node:path/posix';

/** `tests` are also their data and helpers. `settings` say how tests, linters, type checkers and coverage are run. */
export type Role = 'code' | 'tests' | 'settings' | 'prose';

const TESTS_FOLDER =
  /(^|\/)(_*(tests?|specs?|e2e|fixtures?|snapshots?|mocks)_*|test[-_]?(data|d|utils?|helpers?|suite)|\w+[-_]tests|cypress|src\/\w+Test)\//i;
const TEST_NAME =
  /(^|[._-])(tests?|spec|test-d|cy)\.\w+$|^test[-_].*\.\w+$|(Tests?|IT|Spec)\.(java|kt|scala|cs|php|swift)$|\.(snap|golden|bats|ambr|feature)$/;
const SETTINGS_NAME = new RegExp(
  [
    String.raw`^\.?(jest|vitest|vite|playwright|ava|karma|mocha|nyc|c8|tap|eslint|oxlint|stylelint|xo|prettier|biome|babel|[jt]sconfig|turbo)(rc|ignore)?(\.[\w-]+)*\.(json[c5]?|[cm]?[jt]s|ya?ml|opts)$(?<=[.](config|conf|setup|workspace)\..*|rc\..*|\.jsonc?)`,
    String.raw`^\.(mocha|nyc|c8|tap|eslint|prettier|npm|coverage|pylint|yarn)(rc|ignore)(\.yml)?$`,
    String.raw`^\.?(pytest|tox|mypy|ruff|nextest|clippy|rustfmt|golangci|rubocop|pyrightconfig|phpunit|checkstyle)\.(ini|toml|ya?ml|json|xml(\.dist)?)$`,
    String.raw`^(\.flake8|\.rspec|\.gitignore|pylintrc|noxfile\.py|junit-platform\.properties|(maven|jvm)\.config)$`,
    // Python would import these in place of the runner, or before it.
    String.raw`^((site|user)customize|_?pytest|unittest)\.py$`,
  ].join('|'),
);
const SETTINGS_FOLDER = /(^|\/)(node_modules|\.cargo)\/|^(_?pytest|unittest)\//;
const PROSE =
  /\.(mdx?|markdown|rst|txt|adoc|png|jpe?g|gif|svg)$|(^|\/)(README|LICEN[CS]E|CHANGE(S|LOG)|NOTICE|AUTHORS|CODEOWNERS)[^/.]*$|^(docs?|\.github)\//i;
const NO_PROSE = /(^|\/)(CMakeLists|[\w-]*(requirements|constraints)[\w./-]*)\.txt$/;

export function roleOf(path: string): Role {
  const name = basename(path);
  if (SETTINGS_NAME.test(name) || SETTINGS_FOLDER.test(path)) return 'settings';
  if (path.startsWith('.github/')) return 'prose';
  if (TESTS_FOLDER.test(path)) return 'tests';
  if (PROSE.test(path) && !NO_PROSE.test(path)) return 'prose';
  return isNamedLikeTests(path) || name === 'conftest.py' ? 'tests' : 'code';
}

export function isNamedLikeTests(path: string): boolean {
  return TEST_NAME.test(basename(path));
}
