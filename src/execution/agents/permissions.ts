import type { Denial } from '../../core/task/checks.ts';
import type { Permissions } from '../../platform/config/schema.ts';
import { execute } from '../../platform/system/execute.ts';

/** Commands that only look. Without them, `npm test | tail` would be denied. */
export const READ_ONLY = [
  'cat',
  'grep',
  'head',
  'ls',
  'pwd',
  'tail',
  'wc',
  'git diff',
  'git log',
  'git show',
  'git status',
];

export function denial(what: string, allowedBy: Permissions): Denial {
  return { what, allow: permissionsLine(allowedBy) };
}

export function permissionsLine(permissions: Permissions): string {
  return `permissions = "${permissions}" in heeler.toml`;
}

/** Each command and each of its parts, for an agent that judges the parts of a compound command one by one. */
export function withParts(commands: string[]): string[] {
  const parts = commands.flatMap((command) => command.split(/\s*(?:&&|\|\||[;|\n])\s*/));
  return [...new Set([...commands, ...parts])].filter(Boolean);
}

const trials = new Map<string, Promise<string | null>>();

/** Tests bubblewrap. Where user namespaces are forbidden, an agent would still use it and every command fail. */
export function bubblewrapFault(program: string): Promise<string | null> {
  const trial = trials.get(program) ?? tryBubblewrap(program);
  trials.set(program, trial);
  return trial;
}

async function tryBubblewrap(program: string): Promise<string | null> {
  const args = ['--ro-bind', '/', '/', '--unshare-all', '--proc', '/proc', '/bin/sh', '-c', ':'];
  const { exit, stderr } = await execute(program, args, { cwd: '/', env: {} });
  if (exit === 0) return null;
  // A failure is not cached, since the user may fix it while the daemon runs.
  trials.delete(program);
  return `bubblewrap does not work here (${stderr.trim()})`;
}
