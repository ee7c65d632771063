import { expect, test } from 'vitest';
import { findInProject } from '../../src/platform/config/findings.ts';

const manifest = (scripts: object, more = {}) => JSON.stringify({ scripts, devDependencies: { a: '1' }, ...more });
const WITH_EXTRA = '[project]\nname = "a"\n[project.optional-dependencies]\ndocs = ["sphinx"]\ntests = ["pytest>=8"]';

test.for([
  [
    'scripts that fix are made to judge',
    { 'package.json': manifest({ lint: 'biome lint --write', test: 'jest --watch' }), 'package-lock.json': '' },
    'npm ci',
    ['npx --no -- biome lint', 'npx --no -- jest'],
  ],
  [
    'a script that only judges is preferred',
    { 'package.json': `\uFEFF${manifest({ lint: 'eslint --fix .', 'lint:check': 'eslint .' })}\r\n`, 'yarn.lock': '' },
    'yarn install --frozen-lockfile',
    ['yarn run lint:check'],
  ],
  [
    'a pnpm workspace',
    {
      'package.json': '{}',
      'pnpm-lock.yaml': '',
      'pnpm-workspace.yaml': 'packages:\n  - a',
      'a/package.json': manifest({ build: 'tsc', test: 'vitest' }),
    },
    'pnpm install --frozen-lockfile',
    ['pnpm --recursive --if-present run build', 'pnpm --recursive --if-present run test'],
  ],
  [
    'uv, with pytest in an extra',
    { 'pyproject.toml': WITH_EXTRA, 'uv.lock': '' },
    'uv sync --frozen --extra tests',
    ['uv run --no-sync python -m pytest'],
  ],
  [
    'pip gets a virtual environment',
    { 'pyproject.toml': WITH_EXTRA },
    "python3 -m venv .venv && .venv/bin/python -m pip install --quiet -e '.[tests]'",
    ['.venv/bin/python -m pytest'],
  ],
  [
    'Poetry, with pytest in a group',
    { 'pyproject.toml': '[tool.poetry.group.test.dependencies]\npytest = "*"' },
    'poetry install --with test',
    ['poetry run python -m pytest'],
  ],
  [
    'projects in subfolders, but not samples',
    {
      'web app/package.json': manifest({ test: 'vitest' }),
      'web app/package-lock.json': '',
      'api/go.mod': '',
      'examples/one/Cargo.toml': '',
    },
    "(cd 'web app' && npm ci)",
    ['api: go test -count=1 ./...', 'web app: npm test'],
  ],
  ['a Cargo workspace', { 'Cargo.toml': '[workspace]', 'a/Cargo.toml': '' }, null, ['cargo test --workspace']],
  ['Maven with modules', { 'pom.xml': '', mvnw: '', 'a/pom.xml': '' }, null, ['./mvnw -B test']],
  ['Gradle', { gradlew: '', 'a/build.gradle': '' }, null, ['./gradlew --no-daemon --no-build-cache test']],
] as const)('%s', ([, texts, setup, commands]) => {
  const project = { files: new Map(Object.keys(texts).map((file) => [file, null])), read: (file) => texts[file] ?? '' };
  const found = findInProject(project, [], true);
  expect([found.setup, found.checks.map(({ dir, run }) => (dir ? `${dir}: ${run}` : run))]).toEqual([setup, commands]);
});
