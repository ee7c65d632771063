import { dirname } from 'node:path';
import { quote } from 'shell-quote';
import { parseJson } from '../../system/text.ts';
import type { Folder, Recipe, Toolchain } from './toolchain.ts';

interface Manifest {
  scripts?: Record<string, string>;
  dependencies?: object;
  devDependencies?: object;
  workspaces?: unknown;
}

interface Manager {
  tool: string;
  install: string;
  /** Runs a program of the project's own. */
  exec: string;
  /** Runs a script in every workspace. Null if it would fail on one that lacks the script. */
  everywhere: ((script: string) => string) | null;
}

const NPM: Manager = {
  tool: 'npm',
  install: 'npm ci',
  exec: 'npx --no --',
  everywhere: (script) => `npm run ${script} --workspaces --if-present`,
};
const PNPM: Manager = {
  tool: 'pnpm',
  install: 'pnpm install --frozen-lockfile',
  exec: 'pnpm exec',
  everywhere: (script) => `pnpm --recursive --if-present run ${script}`,
};
const YARN_1: Manager = { tool: 'yarn', install: 'yarn install --frozen-lockfile', exec: 'yarn run', everywhere: null };
const YARN: Manager = {
  ...YARN_1,
  install: 'yarn install --immutable',
  everywhere: (script) => `yarn workspaces foreach --all --topological run ${script}`,
};
const BUN: Manager = { tool: 'bun', install: 'bun install --frozen-lockfile', exec: 'bun run', everywhere: null };

const LOCK_FILES = ['pnpm-lock.yaml', 'yarn.lock', 'bun.lock', 'bun.lockb', 'package-lock.json', 'npm-shrinkwrap.json'];
const FIXING_FLAG =
  / (--write|--fix(-dry-run)?|--apply(-unsafe)?|--unsafe|--update(Snapshot)?|--watch(All)?|--cache)(?= |$)/g;

export const node: Toolchain = {
  manifests: ['package.json'],
  isCoveredBy: (above, folder) => hasWorkspaces(above) && !LOCK_FILES.some(folder.has),
  recipe(folder) {
    const { dependencies, devDependencies } = manifestOf(folder);
    const manager = managerOf(folder);
    const members = hasWorkspaces(folder)
      ? folder.find(/^(?!(.*\/)?(node_modules|tests?|fixtures)\/).+\/package\.json$/)
      : [];
    const needsInstall = Object.keys({ ...dependencies, ...devDependencies }).length > 0 || hasWorkspaces(folder);
    // Workspaces often import each other's built files.
    const scripts = [...(members.length > 0 ? ['build'] : []), 'typecheck', 'lint', 'test'];
    const checks = scripts.flatMap((script) => checksFor(script, folder, manager, members));
    return { setup: needsInstall ? manager.install : null, checks, tools: [manager.tool] };
  },
};

/** A broken manifest may be the very thing that the task is to fix. */
function manifestOf({ read }: Folder, file = 'package.json'): Manifest {
  return parseJson<Manifest>(read(file).trim()) ?? {};
}

function hasWorkspaces(folder: Folder): boolean {
  return Boolean(manifestOf(folder).workspaces) || /^packages:/m.test(folder.read('pnpm-workspace.yaml'));
}

function managerOf({ has, read }: Folder): Manager {
  if (has('pnpm-lock.yaml')) return PNPM;
  if (has('yarn.lock')) return /^__metadata:/m.test(read('yarn.lock')) ? YARN : YARN_1;
  if (has('bun.lock') || has('bun.lockb')) return BUN;
  if (has('pnpm-workspace.yaml')) return { ...PNPM, install: 'pnpm install --no-lockfile' };
  return LOCK_FILES.some(has) ? NPM : { ...NPM, install: 'npm install --no-package-lock' };
}

function scriptOf({ scripts }: Manifest, name: string): string | null {
  const script = scripts?.[name];
  // `npm init` writes a test script that only fails.
  return typeof script === 'string' && !/^$|no test specified/.test(script) ? script : null;
}

function checksFor(name: string, folder: Folder, manager: Manager, members: string[]): Recipe['checks'] {
  const own = judgingCommand(name, manifestOf(folder), manager);
  if (own) return [{ name, run: own }];
  const having = members.filter((file) => scriptOf(manifestOf(folder, file), name));
  if (having.length === 0) return [];
  if (manager.everywhere) return [{ name, run: manager.everywhere(name) }];
  const commands = having.map((file) => `${manager.tool} --cwd ${quote([dirname(file)])} run ${name}`);
  return [{ name, run: commands.join(' && ') }];
}

/** A script that fixes what it finds would pass on files that are not the commit's. */
function judgingCommand(name: string, manifest: Manifest, { tool, exec }: Manager): string | null {
  const command = (script: string): string =>
    script === 'test' && tool !== 'bun' ? `${tool} test` : `${tool} run ${script}`;
  const script = scriptOf(manifest, name);
  const judging = script?.replace(FIXING_FLAG, (flag) =>
    flag === ' --write' && /\bprettier\b/.test(script) ? ' --check' : '',
  );
  if (script === null || judging === script) return script && command(name);
  const twin = [`${name}:check`, `${name}:ci`, `check:${name}`].find((other) => scriptOf(manifest, other));
  if (twin) return command(twin);
  const parts = `${judging}`.split(/\s*&&\s*/);
  const arePlain = parts.every((part) => /^[\w-]+( [^|;&$`]*)?$/.test(part));
  const inProject = (part: string): string => (/^(npm|pnpm|yarn|bun|node|npx) /.test(part) ? part : `${exec} ${part}`);
  return arePlain ? parts.map(inProject).join(' && ') : command(name);
}
