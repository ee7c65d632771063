import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { readIfPresent } from '../system/files.ts';
import { parseJson } from '../system/text.ts';

/** The set-up and checks that a project's own files point to. */
export interface Findings {
  setup: string | null;
  checks: { name: string; run: string }[];
  /** The package managers and build tools, which an agent may run. */
  tools: string[];
}

interface Project {
  has(file: string): boolean;
  read(file: string): string;
}

type Finder = (project: Project) => Findings | null;

const NODE_MANAGERS = [
  { lock: 'pnpm-lock.yaml', tool: 'pnpm', install: 'pnpm install --frozen-lockfile' },
  { lock: 'yarn.lock', tool: 'yarn', install: 'yarn install --frozen-lockfile' },
  { lock: 'bun.lock', tool: 'bun', install: 'bun install --frozen-lockfile' },
  { lock: 'bun.lockb', tool: 'bun', install: 'bun install --frozen-lockfile' },
  { lock: 'package-lock.json', tool: 'npm', install: 'npm ci' },
];

interface Manifest {
  scripts?: Record<string, string>;
  dependencies?: object;
  devDependencies?: object;
  workspaces?: unknown;
}

const node: Finder = ({ has, read }) => {
  if (!has('package.json')) return null;
  // A broken manifest may be the very thing that the task is to fix.
  const manifest = parseJson<Manifest>(read('package.json').trim()) ?? {};
  const { tool, install } = NODE_MANAGERS.find(({ lock }) => has(lock)) ?? {
    tool: 'npm',
    install: 'npm install --no-package-lock',
  };
  const needsInstall =
    Object.keys({ ...manifest.dependencies, ...manifest.devDependencies }).length > 0 || manifest.workspaces;
  // `npm init` writes a test script that only fails.
  const isReal = (name: string): boolean => !/^$|no test specified/.test(manifest.scripts?.[name] ?? '');
  const command = (name: string): string =>
    name === 'test' && tool !== 'bun' ? `${tool} test` : `${tool} run ${name}`;
  const checks = ['typecheck', 'lint', 'test'].filter(isReal).map((name) => ({ name, run: command(name) }));
  return { setup: needsInstall ? install : null, checks, tools: [tool] };
};

const python: Finder = ({ has, read }) => {
  const settings = [
    'pyproject.toml',
    'requirements.txt',
    'requirements-dev.txt',
    'setup.cfg',
    'setup.py',
    'pytest.ini',
  ];
  if (!settings.some(has)) return null;
  const usesPytest = has('pytest.ini') || has('conftest.py') || settings.some((file) => read(file).includes('pytest'));
  const checks = (run: string): Findings['checks'] => (usesPytest ? [{ name: 'test', run }] : []);
  if (has('uv.lock')) return { setup: 'uv sync --frozen', checks: checks('uv run pytest'), tools: ['uv'] };
  if (has('poetry.lock')) return { setup: 'poetry install', checks: checks('poetry run pytest'), tools: ['poetry'] };
  return { setup: null, checks: checks('python3 -m pytest'), tools: ['pip', 'python3 -m pip'] };
};

function tested(tool: string, run: string): Findings {
  return { setup: null, checks: [{ name: 'test', run }], tools: [tool] };
}

const FINDERS: Finder[] = [
  node,
  python,
  ({ has }) => (has('Cargo.toml') ? tested('cargo', 'cargo test') : null),
  ({ has }) => (has('go.mod') ? tested('go', 'go test ./...') : null),
  ({ has }) => (has('pom.xml') ? tested('mvn', 'mvn -B test') : null),
  ({ has }) => (has('gradlew') ? tested('./gradlew', './gradlew test') : null),
];

export function findInProject(dir: string): Findings {
  const project: Project = {
    has: (file) => existsSync(join(dir, file)),
    read: (file) => readIfPresent(join(dir, file)) ?? '',
  };
  const found = FINDERS.flatMap((finder) => finder(project) ?? []);
  const checks = found.flatMap((findings, index) =>
    findings.checks.map(({ name, run }) => ({
      name: index === 0 ? name : `${name}-${findings.tools[0]?.replace('./', '')}`,
      run,
    })),
  );
  if (checks.length === 0 && /^test\s*:/m.test(project.read('Makefile')))
    checks.push({ name: 'test', run: 'make test' });
  return {
    setup: found.flatMap((findings) => findings.setup ?? []).join(' && ') || null,
    checks,
    tools: found.flatMap((findings) => findings.tools),
  };
}
