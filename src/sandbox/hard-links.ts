import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { readIfPresent } from '../system/files.ts';
import { type Environment, expandTilde, userHome } from '../system/home.ts';
import { findProgram } from '../system/programs.ts';
import { pnpmHome } from './caches.ts';

/** These install a package by linking its files from their cache. */
const LOCK_FILES = { pnpm: 'pnpm-lock.yaml', uv: 'uv.lock', bun: 'bun.lock' };

function mayUse(tool: keyof typeof LOCK_FILES, env: Environment, workspace: string): boolean {
  return existsSync(join(workspace, LOCK_FILES[tool])) || findProgram(tool, env) !== null;
}

export function wantsHardLinks(env: Environment, workspace: string): boolean {
  return (['pnpm', 'uv', 'bun'] as const).some((tool) => mayUse(tool, env, workspace));
}

/** The store that the user has chosen in a file of their own, if any. */
export function chosenPnpmStore(env: Environment): string[] {
  const home = userHome(env);
  const files = [join(home, '.npmrc'), join(env.XDG_CONFIG_HOME || join(home, '.config'), 'pnpm/rc')];
  return files
    .flatMap((file) => /^store-dir\s*=\s*["']?([/~].*?)["']?\s*$/m.exec(readIfPresent(file) ?? '')?.[1] ?? [])
    .map(expandTilde);
}

/** Where pnpm cannot link from its store, it makes a new one in the workspace, unless it is told which to use. */
export function pinPnpmStore(env: Environment, workspace: string): Environment {
  const isChosen = env.npm_config_store_dir || env.pnpm_config_store_dir || chosenPnpmStore(env).length > 0;
  if (isChosen || !mayUse('pnpm', env, workspace)) return {};
  const store = join(pnpmHome(env), 'store');
  return { npm_config_store_dir: store, pnpm_config_store_dir: store };
}
