import { existsSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { branchRef, type Git } from '../git/git.ts';
import { prefixesOf } from '../git/paths.ts';
import type { Home } from '../system/home.ts';
import { type Findings, findInProject, foldersWith } from './findings.ts';
import { type PullRoute, pullRouteOf } from './forge.ts';
import { loadConfig, nameOfCheck, readLayer, repoConfigFile } from './load.ts';
import { type Project, projectInCheckout, projectInCommit } from './project.ts';
import { type Config, configSchema } from './schema.ts';
import { joinSetUps, setUpInFolder } from './set-ups.ts';
import { validate } from './validate.ts';

const FILE = 'heeler.toml';

/** All that a gate is built from. */
export interface GateSource {
  /** With the set-ups, copies, checks and protected paths of the subfolders that have a heeler.toml. */
  config: Config;
  /** What stands in for a missing heeler.toml. The user's own settings come first. */
  found: Findings;
  project: Project;
  /** The blob of each heeler.toml that was looked for, by its path. */
  sources: Record<string, string | null>;
  route?: PullRoute;
}

export interface GatePlace {
  home: Home;
  /** At the top of the checkout. */
  git: Git;
  /** The checkout's settings. */
  config: Config;
  /** Folders whose heeler.toml counts though git does not have it, such as the one that the task is added in. */
  folders: string[];
}

/** From the files of the checkout, with any edits that are not committed. */
export async function gateOfCheckout({ home, git, config, folders }: GatePlace): Promise<GateSource> {
  const wanted = folders.filter((dir) => dir && dir !== '.').flatMap(prefixesOf);
  const project = await projectInCheckout(git, wanted);
  const isThere = (dir: string): boolean => existsSync(join(git.cwd, dir, FILE));
  const nested = [...new Set([...foldersWith(project, new Set([FILE])), ...wanted])].filter(isThere);
  const source = sourceOf(home, config, project, nested, existsSync(repoConfigFile(git.cwd)));
  return { ...source, route: await pullRouteOf(git, config, project) };
}

/** The gate is the target's, whichever branch is checked out. Only if it has no heeler.toml does the checkout's count. */
export async function gateOfBranch(place: GatePlace, branch: string): Promise<GateSource> {
  const { home, git, config } = place;
  const project = await projectInCommit(git, branchRef(branch));
  const nested = foldersWith(project, new Set([FILE]));
  const hasFile = project.files.has(FILE);
  const own = hasFile ? loadConfig(home, git.cwd, { file: `${FILE} on ${branch}`, text: project.read(FILE) }) : config;
  const source = sourceOf(home, own, project, nested, hasFile || existsSync(repoConfigFile(git.cwd)));
  return { ...source, route: await pullRouteOf(git, own, project, branch) };
}

/** For a task that has no checkout. */
export function gateOfSettings(config: Config): GateSource {
  return {
    config,
    found: { setup: null, checks: [], tools: [] },
    project: { files: new Map(), read: () => '' },
    sources: {},
  };
}

export function foldersOfSources(sources: GateSource['sources']): string[] {
  return Object.keys(sources).map((file) => dirname(file));
}

function sourceOf(home: Home, top: Config, project: Project, folders: string[], hasFile: boolean): GateSource {
  const nested = folders.filter((dir) => dir !== '.');
  const { setup, checks, tools } = findInProject(project, nested, false);
  const found = {
    setup: hasFile || top.setup !== undefined ? null : setup,
    checks: hasFile || top.gate.checks.length > 0 ? [] : checks,
    tools,
  };
  const files = ['.', ...nested].map((dir) => join(dir, FILE));
  const sources = Object.fromEntries(files.map((file) => [file, project.files.get(file) ?? null]));
  const config = nested.reduce((outer, dir) => withSubfolder(home, outer, dir, project), top);
  return { config, found, project, sources };
}

function withSubfolder(home: Home, outer: Config, dir: string, project: Project): Config {
  const file = join(dir, FILE);
  const { setup, copy, gate } = validate(configSchema, readLayer({ file, text: project.read(file) }, home), file);
  const inside = (paths: string[]): string[] => paths.map((path) => join(dir, path));
  const checks = gate.checks.map((check) => ({
    ...check,
    name: `${dir}:${nameOfCheck(check)}`,
    dir: join(dir, check.dir ?? '.'),
    paths: check.paths && inside(check.paths),
  }));
  return {
    ...outer,
    setup: joinSetUps([outer.setup, setup?.trim() && setUpInFolder(dir, setup.trim())]),
    copy: [...outer.copy, ...inside(copy)],
    gate: {
      ...outer.gate,
      checks: [...outer.gate.checks, ...checks],
      protect: [...outer.gate.protect, ...inside(gate.protect)],
      tests: [...outer.gate.tests, ...inside(gate.tests)],
    },
  };
}
