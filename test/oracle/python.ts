import { findProgram } from '../../src/platform/system/programs.ts';
import { type Project, VALUES } from './project.ts';

const TEST = `import unittest
from values import ${VALUES.map((index) => `v${index}`)}

class Values(unittest.TestCase):
    def test_values(self):
        values = [${VALUES.map((index) => `v${index}.VALUE`)}]
        self.assertEqual([value for value in values if value % 2], [])
        self.assertLess(sum(values), 100)
`;

/** The package lies under `src`, so the tests find it only through its install. The user's own is active. */
function installed(backend: string, requirement: string, more: Partial<Project>, settings = ''): Project {
  return {
    programs: {},
    files: {
      '.gitignore': '.venv\n__pycache__\n*.egg-info\n',
      'pyproject.toml': `[project]\nname = "values"\nversion = "1"\nrequires-python = ">=3.9"
[build-system]\nrequires = ["${requirement}"]\nbuild-backend = "${backend}"\n${settings}`,
      'src/values/__init__.py': '',
      'tests/test_values.py': TEST,
    },
    value: (index, value) => [`src/values/v${index}.py`, `VALUE = ${value}\n`],
    ...more,
    env: (w) => ({
      VIRTUAL_ENV: `${w.repo}/.venv`,
      PATH: `${w.repo}/.venv/bin:${w.env.PATH}`,
      ...more.env?.(w),
    }),
  };
}

export const pip = installed('setuptools.build_meta', 'setuptools', {
  programs: { python3: '/usr/bin/python3' },
  env: () => ({ PIP_NO_INDEX: '1', PIP_FIND_LINKS: '/usr/share/python-wheels' }),
  prepare: 'python3 -m venv .venv && .venv/bin/pip install --quiet -e .',
});

export const uv = installed('uv_build', 'uv_build', {
  programs: { uv: findProgram('uv', process.env) },
  env: () => ({ UV_OFFLINE: '1', UV_PYTHON: '/usr/bin/python3' }),
  prepare: 'uv sync',
});

export const poetry = installed('poetry.core.masonry.api', 'poetry-core', {
  programs: { poetry: findProgram('poetry', process.env) },
  prepare: '/usr/bin/python3 -m venv --without-pip .venv && poetry install',
});
