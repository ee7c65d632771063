import { existsSync, lstatSync, readdirSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { removeIfEmpty } from '../../../platform/system/files.ts';
import type { Environment } from '../../../platform/system/home.ts';
import { findProgram } from '../../../platform/system/programs.ts';
import { bubblewrapFault } from '../permissions.ts';

/** Why Claude Code's sandbox cannot be used here, or null if it can. */
export async function sandboxFault(env: Environment): Promise<string | null> {
  if (process.platform === 'darwin') return null;
  const bubblewrap = findProgram('bwrap', env);
  if (!bubblewrap || !findProgram('socat', env))
    return "Claude Code's sandbox needs bubblewrap and socat, which are not both installed";
  return bubblewrapFault(bubblewrap);
}

/**
 * While a sandboxed command runs, empty read-only files block the settings files that it may not create. A killed
 * Claude Code leaves them: they would be committed, and `config.lock` would block `git config`.
 */
export function removePlaceholders(workspace: string, gitDir: string | null): void {
  const namesIn = (dir: string): string[] => (existsSync(dir) && lstatSync(dir).isDirectory() ? readdirSync(dir) : []);
  const settings = join(workspace, '.claude');
  const candidates = [
    ...namesIn(workspace)
      .filter((name) => name.startsWith('.'))
      .map((name) => join(workspace, name)),
    ...namesIn(settings).map((name) => join(settings, name)),
    ...[join(workspace, '.git'), gitDir ?? []].flat().flatMap((dir) => namesIn(dir).map((name) => join(dir, name))),
  ];
  for (const path of candidates) {
    const stats = lstatSync(path, { throwIfNoEntry: false });
    if (stats?.isFile() && stats.size === 0 && (stats.mode & 0o222) === 0) rmSync(path, { force: true });
  }
  for (const dir of [join(settings, '.cc-writes'), settings]) removeIfEmpty(dir);
}
