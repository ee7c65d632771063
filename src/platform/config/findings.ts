import { basename, dirname, join } from 'node:path';
import { quote } from 'shell-quote';
import type { Project } from './project.ts';
import type { CheckConfig } from './schema.ts';
import { cargo, go, gradle, maven } from './toolchains/compiled.ts';
import { node } from './toolchains/node.ts';
import { python } from './toolchains/python.ts';
import type { Folder, Recipe, Toolchain } from './toolchains/toolchain.ts';

const TOOLCHAINS = [node, python, cargo, go, maven, gradle];
const MANIFESTS = new Set(TOOLCHAINS.flatMap(({ manifests }) => manifests));
const DEEPEST = 3;
/** Projects in these are data, samples or other people's. */
const NOT_THE_PROJECT =
  /(^|\/)(\.[^/]+|node_modules|vendor|third[-_]?party|(__)?(tests?|fixtures?)(__)?|testdata|e2e|examples?|samples?|templates?|docs?|bench(marks?|es)?|fuzz)(\/|$)/i;

/** The set-up and checks that a project's own files point to. */
export interface Findings {
  setup: string | null;
  checks: CheckConfig[];
  tools: string[];
}

/** The folders that hold a file of one of these names, the top first. The top is ".". */
export function foldersWith({ files }: Project, names: Set<string>): string[] {
  const folders = [...files.keys()].filter((file) => names.has(basename(file))).map((file) => dirname(file));
  const isOwn = (dir: string): boolean =>
    dir === '.' || (dir.split('/').length <= DEEPEST && !NOT_THE_PROJECT.test(dir));
  return [...new Set(folders)].filter(isOwn).sort((a, b) => Number(b === '.') - Number(a === '.') || (a < b ? -1 : 1));
}

export function inFolder(dir: string, command: string): string {
  return dir === '.' ? command : `(cd ${quote([dir])} && ${command})`;
}

/** `configured` are the subfolders that have a heeler.toml of their own. Only their tools are looked for. */
export function findInProject(project: Project, configured: string[], usesOwnPython: boolean): Findings {
  const dirs = foldersWith(project, MANIFESTS);
  const all = TOOLCHAINS.flatMap((toolchain) =>
    rootsOf(project, toolchain, dirs).map((dir) => ({
      dir,
      ...toolchain.recipe(folderAt(project, dir), { usesOwnPython }),
    })),
  );
  const found = all
    .filter(({ dir, checks }) => (dir === '.' || checks.length > 0) && !configured.some((own) => isBelow(dir, own)))
    .sort((a, b) => dirs.indexOf(a.dir) - dirs.indexOf(b.dir));
  const checks = found.flatMap((recipe) => namedChecks(recipe, found.find(({ dir }) => dir === recipe.dir) === recipe));
  if (checks.length === 0 && /^test\s*:/m.test(project.read('Makefile')))
    checks.push({ name: 'test', run: 'make test' });
  const setups = found.flatMap(({ dir, setup }) => (setup ? inFolder(dir, setup) : []));
  return { setup: setups.join(' && ') || null, checks, tools: [...new Set(all.flatMap(({ tools }) => tools))] };
}

function namedChecks({ dir, checks, tools }: Recipe & { dir: string }, isFirstInFolder: boolean): CheckConfig[] {
  const suffix = isFirstInFolder ? '' : `-${tools[0]?.replace('./', '')}`;
  return checks.map(({ name, run }) =>
    dir === '.' ? { name: name + suffix, run } : { name: `${dir}:${name}${suffix}`, run, dir },
  );
}

/** The folders of the toolchain's projects, less those that a project above them covers. */
function rootsOf(project: Project, { manifests, isCoveredBy }: Toolchain, dirs: string[]): string[] {
  const roots: string[] = [];
  for (const dir of dirs.filter((each) => manifests.some(folderAt(project, each).has))) {
    const covers = (root: string): boolean =>
      isBelow(dir, root) && isCoveredBy(folderAt(project, root), folderAt(project, dir));
    if (!roots.some(covers)) roots.push(dir);
  }
  return roots;
}

function isBelow(dir: string, above: string): boolean {
  return above === '.' || `${dir}/`.startsWith(`${above}/`);
}

function folderAt({ files, read }: Project, dir: string): Folder {
  const prefix = dir === '.' ? '' : `${dir}/`;
  return {
    has: (file) => files.has(join(dir, file)),
    read: (file) => read(join(dir, file)),
    find: (pattern) =>
      [...files.keys()]
        .filter((file) => file.startsWith(prefix))
        .map((file) => file.slice(prefix.length))
        .filter((file) => pattern.test(file)),
  };
}
