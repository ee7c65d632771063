import { existsSync, statSync } from 'node:fs';
import { join } from 'node:path';
import type { Environment } from '../../platform/system/home.ts';
import { findProgram } from '../../platform/system/programs.ts';
import { type Access, foldersOfHome } from './access.ts';
import { chosenPnpmStore, pnpmHome } from './caches.ts';
import { isWithin } from './paths.ts';

/** These install a package by linking its files from their cache. */
const LOCK_FILES = { pnpm: 'pnpm-lock.yaml', uv: 'uv.lock', bun: 'bun.lock' };

function mayUse(tool: keyof typeof LOCK_FILES, { workspace, request }: Access): boolean {
  return existsSync(join(workspace, LOCK_FILES[tool])) || findProgram(tool, request.env) !== null;
}

/**
 * The folder that holds both the workspace and the caches, if it is worth one mount and that is safe. Landlock cannot
 * take back, for a folder, what it allows above it. So no rule may lie above heeler's home.
 */
export function folderToLinkIn(access: Access): string | null {
  const { workspace, caches, rules, request } = access;
  const homes = foldersOfHome(request.home);
  if (rules.some(({ path }) => homes.some((home) => path !== home && isWithin(home, path)))) return null;
  if (!(['pnpm', 'uv', 'bun'] as const).some((tool) => mayUse(tool, access))) return null;
  const near = caches.filter((dir) => isOnSameDisk(dir, workspace));
  return near.length > 0 ? commonFolder([workspace, ...near]) : null;
}

/** Where pnpm cannot link from its store, it makes a new one in the workspace, unless it is told which to use. */
export function pinPnpmStore(access: Access, oneMount: string | null): Environment {
  const { env } = access.request;
  const canLink = oneMount !== null && isOnSameDisk(pnpmHome(env), access.workspace);
  if (canLink || !mayUse('pnpm', access) || chosenPnpmStore(env).length > 0) return {};
  const store = join(pnpmHome(env), 'store');
  return { npm_config_store_dir: store, pnpm_config_store_dir: store };
}

function isOnSameDisk(one: string, other: string): boolean {
  return existsSync(one) && existsSync(other) && statSync(one).dev === statSync(other).dev;
}

/** The nearest folder that holds all these paths. */
function commonFolder([first = '/', ...others]: string[]): string {
  const parts = first.split('/');
  while (parts.length > 1 && !others.every((path) => isWithin(path, parts.join('/')))) parts.pop();
  return parts.join('/') || '/';
}
