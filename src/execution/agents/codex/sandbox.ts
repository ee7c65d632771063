import { join } from 'node:path';
import { removeIfEmpty } from '../../../platform/system/files.ts';
import type { Environment } from '../../../platform/system/home.ts';
import { findProgram } from '../../../platform/system/programs.ts';
import type { LaunchRequest } from '../adapter.ts';
import { bubblewrapFault } from '../permissions.ts';

const PLACEHOLDERS = ['.agents', '.aws', '.codex', '.git'];

export function sandboxOptions({ permissions, caches, writable }: LaunchRequest): string[] {
  if (permissions === 'full') return ['--dangerously-bypass-approvals-and-sandbox'];
  if (permissions === 'shell') return ['--sandbox', 'danger-full-access'];
  return [
    ...['--sandbox', 'workspace-write'],
    // No command can be let out of the sandbox for one run, and without this it has no socket at all: no package
    // registry, no test server on loopback and no way to the daemon.
    ...['-c', 'sandbox_workspace_write.network_access=true'],
    ...[...caches, ...writable].flatMap((dir) => ['--add-dir', dir]),
  ];
}

export async function sandboxAdvice(env: Environment): Promise<string | null> {
  const bubblewrap = process.platform === 'linux' && findProgram('bwrap', env);
  const fault = bubblewrap ? await bubblewrapFault(bubblewrap) : null;
  return fault && `${fault}, so its sandbox can run no command; permissions = "shell" does without one`;
}

/** While a sandboxed command runs, empty folders stand in for those that it may not create. A killed Codex leaves them. */
export function removePlaceholders(workspace: string): void {
  for (const name of PLACEHOLDERS) removeIfEmpty(join(workspace, name));
}
