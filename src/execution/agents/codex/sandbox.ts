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
    // Codex cannot exempt single commands from the sandbox, and without this they could not open any socket: to a
    // package registry, a local test server or the daemon.
    ...['-c', 'sandbox_workspace_write.network_access=true'],
    ...[...caches, ...writable].flatMap((dir) => ['--add-dir', dir]),
  ];
}

export async function sandboxAdvice(env: Environment): Promise<string | null> {
  const bubblewrap = process.platform === 'linux' && findProgram('bwrap', env);
  const fault = bubblewrap ? await bubblewrapFault(bubblewrap) : null;
  return fault && `${fault}, so its sandbox can run no command; permissions = "shell" does without one`;
}

/** Codex creates empty folders to keep sandboxed commands from creating them, and leaves them if it is killed. */
export function removePlaceholders(workspace: string): void {
  for (const name of PLACEHOLDERS) removeIfEmpty(join(workspace, name));
}
