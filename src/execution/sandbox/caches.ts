import { existsSync } from 'node:fs';
import { isAbsolute, join } from 'node:path';
import { readIfPresent } from '../../platform/system/files.ts';
import { type Environment, expandTilde, userHome } from '../../platform/system/home.ts';
import { findProgram } from '../../platform/system/programs.ts';

/** Where package managers and build tools keep their downloads. One that cannot write there installs nothing. */
export interface Caches {
  dirs: string[];
  /** The programs and settings that lie among them. */
  settings: string[];
  /** The settings that are made if they are missing, by their folders. An empty one means the same as none. */
  usualSettings: { dir: string; settings: string[] }[];
  /** Where build daemons announce themselves. */
  daemons: string[];
}

/** Each names a cache, and adds to the usual place. */
const VARIABLES = [
  'npm_config_cache',
  'NPM_CONFIG_CACHE',
  'COREPACK_HOME',
  'YARN_CACHE_FOLDER',
  'YARN_GLOBAL_FOLDER',
  'BUN_INSTALL_CACHE_DIR',
  'DENO_DIR',
  'PLAYWRIGHT_BROWSERS_PATH',
  'PIP_CACHE_DIR',
  'POETRY_CACHE_DIR',
  'UV_CACHE_DIR',
  'UV_PYTHON_INSTALL_DIR',
  'GOCACHE',
  'GOMODCACHE',
  'CCACHE_DIR',
  'SCCACHE_DIR',
];

export function cachesOf(env: Environment): Caches {
  const home = userHome(env);
  const cargo = env.CARGO_HOME || join(home, '.cargo');
  const gradle = env.GRADLE_USER_HOME || join(home, '.gradle');
  const maven = join(home, '.m2');
  const go = env.GOPATH?.split(':')[0] || join(home, 'go');
  const dirs = [
    env.XDG_CACHE_HOME || join(home, '.cache'),
    ...(process.platform === 'darwin' ? [join(home, 'Library/Caches')] : []),
    join(home, '.npm'),
    pnpmHome(env),
    ...chosenPnpmStore(env),
    join(home, '.yarn/berry'),
    join(env.BUN_INSTALL || join(home, '.bun'), 'install/cache'),
    join(dataHome(env), 'uv/python'),
    // Caches are made if they are missing, and this one would show in the home folder of someone who has no Go.
    ...(existsSync(go) || findProgram('go', env) ? [join(go, 'pkg')] : []),
    cargo,
    gradle,
    maven,
    ...VARIABLES.flatMap((name) => env[name] ?? []),
  ];
  const settings = [
    ...['bin', 'env', 'config', 'config.toml', 'credentials.toml'].map((name) => join(cargo, name)),
    ...['gradle.properties', 'init.gradle', 'init.gradle.kts', 'init.d'].map((name) => join(gradle, name)),
    join(maven, 'settings.xml'),
  ];
  const usualSettings = [
    // Cargo warns if it finds both names.
    { dir: cargo, settings: existsSync(join(cargo, 'config')) ? [] : ['config.toml'] },
    { dir: gradle, settings: ['gradle.properties', 'init.d/'] },
    { dir: maven, settings: ['settings.xml'] },
  ];
  const daemons = [join(gradle, 'daemon'), join(maven, 'mvnd/registry'), join(dataHome(env), 'kotlin/daemon')];
  return {
    dirs: dirs.filter(isAbsolute),
    settings: settings.filter(isAbsolute),
    usualSettings,
    daemons: daemons.filter(isAbsolute),
  };
}

export function pnpmHome(env: Environment): string {
  const isMac = process.platform === 'darwin' && !env.XDG_DATA_HOME;
  return env.PNPM_HOME || join(isMac ? join(userHome(env), 'Library') : dataHome(env), 'pnpm');
}

/** The store that the user has named, in a variable or a file of their own. */
export function chosenPnpmStore(env: Environment): string[] {
  const home = userHome(env);
  const files = [join(home, '.npmrc'), join(env.XDG_CONFIG_HOME || join(home, '.config'), 'pnpm/rc')];
  const inFiles = files.map((file) => /^store-dir\s*=\s*["']?(.*?)["']?\s*$/m.exec(readIfPresent(file) ?? '')?.[1]);
  return [env.npm_config_store_dir, env.pnpm_config_store_dir, ...inFiles].flatMap((dir) =>
    dir ? expandTilde(dir) : [],
  );
}

function dataHome(env: Environment): string {
  return env.XDG_DATA_HOME || join(userHome(env), '.local/share');
}
