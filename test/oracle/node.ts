import { join } from 'node:path';
import { type Project, VALUES } from './project.ts';

const MODULES = join(import.meta.dirname, '../../node_modules');
const json = (value: object) => `${JSON.stringify(value, null, 2)}\n`;

const PACK = `for n in 2 3 4; do
  mkdir -p package libraries; echo "module.exports = $n;" >package/index.js
  echo '{"name": "library", "version": "'$n'.0.0"}' >package/package.json; tar czf libraries/$n.tgz package
done; rm -r package`;

const TEST = `const assert = require('node:assert');
require('node:test')('the values', () => {
  const values = [${VALUES.map((index) => `require('${index < 2 ? 'core/dist' : '.'}/v${index}.js')`)}, require('library')];
  assert.deepEqual(values.filter((value) => value % 2), []);
  assert.ok(values.reduce((a, b) => a + b) < 100);
});
`;

interface Manager {
  programs?: Project['programs'];
  files?: Project['files'];
  install: string;
  /** How one package of the workspace names another. */
  sibling: string;
  /** The script that builds `core`. npm runs `prepare` during the set-up, and `build` becomes a check. */
  builds: 'prepare' | 'build' | 'compile';
}

/** A workspace in which `app` tests the built files of `core`, its own sources and an installed library. */
function workspace({ programs = {}, files, install, sibling, builds }: Manager): Project {
  const app = (version: number) =>
    json({
      name: 'app',
      version: '1.0.0',
      scripts: { test: 'node values.test.js' },
      dependencies: { core: sibling, library: `file:../../libraries/${version}.tgz` },
    });
  return {
    programs,
    env: (w) => ({ YARN_CACHE_FOLDER: join(w.env.HOME, '.cache/yarn') }),
    files: {
      '.gitignore': 'node_modules\ndist\n.yarn\n',
      'package.json': json({ name: 'root', private: true, workspaces: ['packages/*'] }),
      'packages/core/package.json': json({
        name: 'core',
        version: '1.0.0',
        scripts: { [builds]: 'mkdir -p dist && cp -u src/v0.js src/v1.js dist' },
      }),
      'packages/app/package.json': app(2),
      'packages/app/values.test.js': TEST,
      ...files,
    },
    prepare: `${PACK}; ${install}`,
    value: (index, value) => [
      `packages/${index < 2 ? 'core/src' : 'app'}/v${index}.js`,
      `module.exports = ${value};\n`,
    ],
    dependOn: (version) => `echo '${app(version).trim()}' >packages/app/package.json; ${install}`,
    // Editors replace a file. To write into it would change pnpm's store too.
    editLibrary: (value) => `sed -i 's/[0-9]/${value}/' "$(cd packages/app; node -p 'require.resolve("library")')"`,
  };
}

export const npm = workspace({ install: 'npm install', sibling: '1.0.0', builds: 'prepare' });

/** The top's own script builds, so its set-up goes on from packages that are in place. */
export const npmPrepare = workspace({
  files: {
    'package.json': json({ name: 'root', workspaces: ['packages/*'], scripts: { prepare: 'npm run compile -w core' } }),
  },
  install: 'npm install',
  sibling: '1.0.0',
  builds: 'compile',
});

export const pnpm = workspace({
  programs: { pnpm: join(MODULES, 'pnpm/bin/pnpm.cjs') },
  files: { 'pnpm-workspace.yaml': 'packages: ["packages/*"]\nupdateNotifier: false\n' },
  install: 'pnpm install',
  sibling: 'workspace:*',
  builds: 'build',
});

export const yarn1 = workspace({
  programs: { yarn: join(MODULES, 'yarn/bin/yarn.js') },
  files: { '.yarnrc': 'disable-self-update-check true\n--install.offline true\n' },
  install: 'yarn install',
  sibling: '1.0.0',
  builds: 'build',
});

export const yarn4 = workspace({
  programs: { yarn: join(MODULES, '@yarnpkg/cli-dist/bin/yarn.js') },
  files: { '.yarnrc.yml': 'nodeLinker: node-modules\nenableTelemetry: false\nenableNetwork: false\n', 'yarn.lock': '' },
  install: 'yarn install',
  sibling: 'workspace:*',
  builds: 'build',
});
