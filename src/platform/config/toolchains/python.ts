import { parse } from 'smol-toml';
import type { Folder, Recipe, Toolchain } from './toolchain.ts';

type Lists = Record<string, unknown>;

interface PyProject {
  project?: { 'optional-dependencies'?: Lists };
  'dependency-groups'?: Lists;
  'build-system'?: object;
  tool?: { poetry?: { group?: Lists }; uv?: { workspace?: object } };
}

const MANIFESTS = ['pyproject.toml', 'setup.py', 'setup.cfg', 'requirements.txt', 'requirements-dev.txt', 'pytest.ini'];
const REQUIREMENTS =
  /^(requirements([-_](dev|tests?))?|(dev|test)[-_]requirements|requirements\/(base|dev|tests?))\.txt$/;
const TEST_FILE = /(^|\/)(test_[^/]*|[^/]*_test)\.py$/;
const OWN_PYTHON = '.venv/bin/python';

export const python: Toolchain = {
  manifests: MANIFESTS,
  isCoveredBy: (_, folder) => !folder.has('uv.lock') && !folder.has('poetry.lock'),
  recipe(folder, { usesOwnPython }) {
    const settings = pyProjectOf(folder);
    if (folder.has('uv.lock')) return withUv(folder, settings);
    if (folder.has('poetry.lock') || settings.tool?.poetry) return withPoetry(folder, settings);
    const tools = ['pip', 'python3 -m pip'];
    if (!usesOwnPython) return { setup: null, checks: usesPytest(folder) ? testsWith('python3', folder) : [], tools };
    return { setup: pipSetup(folder, settings), checks: testsWith(OWN_PYTHON, folder), tools: [...tools, OWN_PYTHON] };
  },
};

function pyProjectOf({ read }: Folder): PyProject {
  try {
    return parse(read('pyproject.toml').trim());
  } catch {
    // A broken manifest may be the very thing that the task is to fix.
    return {};
  }
}

function usesPytest({ has, read, find }: Folder): boolean {
  const mentions = [...MANIFESTS, ...find(REQUIREMENTS)].some((file) => read(file).includes('pytest'));
  return mentions || has('pytest.ini') || find(/(^|\/)conftest\.py$/).length > 0;
}

/** With `-m`, a runner that the environment lacks is an error. By its name alone it could be found elsewhere on PATH. */
function testsWith(interpreter: string, folder: Folder): Recipe['checks'] {
  if (usesPytest(folder)) return [{ name: 'test', run: `${interpreter} -m pytest` }];
  const tests = folder.find(TEST_FILE);
  const start = tests.every((file) => file.startsWith('tests/')) && !folder.has('tests/__init__.py') ? ' -s tests' : '';
  return tests.length > 0 ? [{ name: 'test', run: `${interpreter} -m unittest discover${start}` }] : [];
}

/** The extra or the group that brings pytest. One named for tests is preferred to one that brings everything. */
function withPytest(lists: Lists = {}): string | undefined {
  const names = Object.keys(lists).filter(
    (name) => /^[\w.-]+$/.test(name) && JSON.stringify(lists[name]).includes('pytest'),
  );
  return names.find((name) => name.startsWith('test')) ?? names[0];
}

function withUv(folder: Folder, settings: PyProject): Recipe {
  const group = withPytest(settings['dependency-groups']);
  const extra = withPytest(settings.project?.['optional-dependencies']);
  const flags = [
    settings.tool?.uv?.workspace && '--all-packages',
    group ? `--group ${group}` : extra && `--extra ${extra}`,
  ];
  const setup = ['uv sync --frozen', ...flags].filter(Boolean).join(' ');
  return { setup, checks: testsWith('uv run --no-sync python', folder), tools: ['uv'] };
}

function withPoetry(folder: Folder, settings: PyProject): Recipe {
  const group = withPytest({ ...settings['dependency-groups'], ...settings.tool?.poetry?.group });
  const extra = withPytest(settings.project?.['optional-dependencies']);
  const flag = group ? ` --with ${group}` : extra ? ` --extras ${extra}` : '';
  return { setup: `poetry install${flag}`, checks: testsWith('poetry run python', folder), tools: ['poetry'] };
}

function pipSetup(folder: Folder, settings: PyProject): string {
  const requirements = folder.find(REQUIREMENTS);
  const extra = withPytest(settings.project?.['optional-dependencies']);
  const isPackage = Boolean(settings.project ?? settings['build-system']) || folder.has('setup.py');
  const group = settings['dependency-groups']?.[withPytest(settings['dependency-groups']) ?? ''];
  const ofGroup = !extra && Array.isArray(group) ? group.filter((entry) => typeof entry === 'string') : [];
  const packages = [
    ...requirements.map((file) => `-r ${file}`),
    ...(isPackage ? [extra ? `-e '.[${extra}]'` : '-e .'] : []),
    ...ofGroup.map((entry) => `'${entry.replaceAll("'", '"')}'`),
    ...(usesPytest(folder) && !extra && ofGroup.length === 0 ? ['pytest'] : []),
  ];
  const install = packages.length > 0 ? ` && ${OWN_PYTHON} -m pip install --quiet ${packages.join(' ')}` : '';
  return `python3 -m venv .venv${install}`;
}
