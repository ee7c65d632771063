import { existsSync, readdirSync } from 'node:fs';
import { delimiter, isAbsolute, join } from 'node:path';
import { readIfPresent } from '../../../platform/system/files.ts';
import { type Environment, type Home, userHome } from '../../../platform/system/home.ts';
import { isWithin, realPath } from '../../sandbox/paths.ts';
import { pythonHookDir } from './python-hook.ts';

/** Each would let two workspaces share what they build, or install into the user's own environment. */
const SHARED_BUILDS = /^(CARGO_(BUILD_)?(TARGET|BUILD)_DIR|UV_PROJECT_ENVIRONMENT|PYTHONPYCACHEPREFIX|VIRTUAL_ENV)$/;
/** The variables that tools find code by. */
const NAMES_CODE = /(PATH|_ROOT|_DIR|_HOME|LIB|_local_prefix|GEMFILE|GOWORK|UV_PROJECT|INIT_CWD)$/;
const PYTHON_TOOLS = ['pip', 'uv', 'poetry'];

export interface Isolation {
  home: Home;
  workspace: string;
  /** The user's checkouts of the repository. */
  checkouts: string[];
  /** The project's package managers and build tools. */
  tools: string[];
}

/** The environment of a run in a workspace of its own. It leads to neither the user's checkout nor a shared build. */
export function isolated(env: Environment, isolation: Isolation): Environment {
  const { home, tools } = isolation;
  const workspace = realPath(isolation.workspace);
  // Someone who keeps their whole home folder in git has their tools in it too.
  const checkouts = isolation.checkouts.filter((checkout) => !isWithin(realPath(userHome(env)), checkout));
  // Claude Code keeps its notes by folder, and the next task may get this one.
  const own: Environment = { CLAUDE_CODE_DISABLE_AUTO_MEMORY: '1' };
  for (const [name, value = ''] of Object.entries(env)) {
    if (SHARED_BUILDS.test(name)) continue;
    const moved = (entry: string): string[] => movedEntry(name, entry, checkouts, workspace, home);
    own[name] = NAMES_CODE.test(name) ? value.split(delimiter).flatMap(moved).join(delimiter) : env[name];
  }
  if (tools.includes('cargo') && hasSharedCargoTarget(env)) own.CARGO_TARGET_DIR = 'target';
  // Poetry would install into an active Conda environment.
  if (tools.includes('poetry')) Object.assign(own, { POETRY_VIRTUALENVS_IN_PROJECT: 'true', CONDA_PREFIX: undefined });
  if (!tools.some((tool) => PYTHON_TOOLS.includes(tool))) return own;
  const path = [pythonHookDir(home), own.PYTHONPATH].filter(Boolean).join(delimiter);
  return { ...own, PYTHONPATH: path, HEELER_WORKSPACE: workspace, HEELER_CHECKOUTS: checkouts.join('\n') };
}

/** A path into a checkout becomes the workspace's own, unless it leads to ignored files that are no code of the project. */
function movedEntry(name: string, entry: string, checkouts: string[], workspace: string, home: Home): string[] {
  const path = isAbsolute(entry) && realPath(entry);
  const checkout = path && !isWithin(path, realPath(home.root)) && checkouts.find((each) => isWithin(path, each));
  if (!path || !checkout) return [entry];
  const moved = workspace + path.slice(checkout.length);
  if (name === 'PATH' && path.endsWith('/node_modules/.bin')) return linksToProject(path) ? [moved] : [moved, entry];
  if (existsSync(join(path, '../pyvenv.cfg')) || existsSync(join(path, '../conda-meta'))) return [entry];
  const isBuilt = /\/(target|build|dist|out)(\/|$)/.test(path.slice(checkout.length));
  return existsSync(moved) || isBuilt ? [moved] : [entry];
}

function linksToProject(bin: string): boolean {
  const programs = existsSync(bin) ? readdirSync(bin) : [];
  return programs.some((program) => !realPath(join(bin, program)).includes('/node_modules/'));
}

function hasSharedCargoTarget(env: Environment): boolean {
  const dir = env.CARGO_HOME || join(userHome(env), '.cargo');
  return ['config.toml', 'config'].some((file) => /\btarget-dir\s*=/.test(readIfPresent(join(dir, file)) ?? ''));
}

/** What a check gets beside that: no tool may replay a result, or write a snapshot that is missing. */
export function forChecks(env: Environment): Environment {
  const configHome =
    env.XDG_CONFIG_HOME ||
    join(userHome(env), process.platform === 'darwin' ? 'Library/Application Support' : '.config');
  const goFlags =
    env.GOFLAGS || /^GOFLAGS=(.*)$/m.exec(readIfPresent(env.GOENV || join(configHome, 'go/env')) ?? '')?.[1];
  return {
    CI: 'true',
    ...env,
    GOFLAGS: [goFlags, '-count=1'].filter(Boolean).join(' '),
    GRADLE_OPTS: [env.GRADLE_OPTS, '-Dorg.gradle.caching=false'].filter(Boolean).join(' '),
    TURBO_FORCE: 'true',
    NX_SKIP_NX_CACHE: 'true',
  };
}
