import type { LaunchRequest } from '../adapter.ts';
import { withParts } from '../permissions.ts';
import { sandboxFault } from './sandbox.ts';

/**
 * Gives the model the oldest unread message in the run's mailbox, unless the hook is a subagent's. It is written in
 * `sh` because it runs after every tool call and must be fast.
 */
const MAIL_HOOK = `cd "$1" || exit 0
set -- "$2" mail-*.unread
[ -e "$2" ] || exit 0
command -p grep -q '"agent_id":' && exit 0
printf '{"hookSpecificOutput":{"hookEventName":"%s","additionalContext":' "$1"
command -p cat "$2" && printf '}}' && command -p mv "$2" "\${2%.unread}.read"`;

/** What heeler's plugin offers a worker, if the user has installed it. */
const WORKER_TOOLS = ['mcp__plugin_heeler_heeler__done', 'mcp__plugin_heeler_heeler__blocked'];

/** Claude Code silently ignores the whole file if one key has the wrong type, so tests use the real program. */
export async function settingsFor(request: LaunchRequest): Promise<object> {
  const { mailbox, permissions, allowed, env, writable, caches } = request;
  const mailOn = (event: string): object[] => [
    { hooks: [{ type: 'command', command: '/bin/sh', args: ['-c', MAIL_HOOK, 'heeler-mail', mailbox, event] }] },
  ];
  const hooks = { disableAllHooks: false, hooks: { PostToolBatch: mailOn('PostToolBatch'), Stop: mailOn('Stop') } };
  const allowing = (tools: string[]): object => ({
    allow: [...tools, ...WORKER_TOOLS],
    additionalDirectories: writable,
  });
  if (permissions !== 'workspace') return { ...hooks, permissions: allowing(['Bash']) };

  const patterns = [...withParts(allowed.commands), ...allowed.programs.map((program) => `${program} *`)];
  const allow = patterns.map((pattern) => `Bash(${pattern.replace(/[\\()]/g, '\\$&')})`);
  // The allowed commands run outside the sandbox, because inside they cannot reach the network or the daemon.
  const sandbox = {
    enabled: true,
    autoAllowBashIfSandboxed: true,
    excludedCommands: patterns,
    filesystem: { allowWrite: [...caches, ...writable] },
    network: { allowLocalBinding: true },
  };
  return {
    ...hooks,
    permissions: allowing(allow),
    ...((await sandboxFault(env)) ? {} : { sandbox }),
  };
}
