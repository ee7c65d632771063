import type { LaunchRequest } from '../adapter.ts';
import { withParts } from '../permissions.ts';
import { sandboxFault } from './sandbox.ts';

/**
 * Hands the model the oldest unread letter in the run's mailbox, unless a subagent is asking. It is `sh` so that it
 * adds next to nothing to a tool call.
 */
const MAIL_HOOK = `cd "$1" || exit 0
set -- "$2" mail-*.unread
[ -e "$2" ] || exit 0
command -p grep -q '"agent_id":' && exit 0
printf '{"hookSpecificOutput":{"hookEventName":"%s","additionalContext":' "$1"
command -p cat "$2" && printf '}}' && command -p mv "$2" "\${2%.unread}.read"`;

/** What heeler's plugin offers a worker, if the user has installed it. */
const WORKER_TOOLS = ['mcp__plugin_heeler_heeler__done', 'mcp__plugin_heeler_heeler__blocked'];

/** One wrongly typed key makes Claude Code drop this whole file in silence, so tests run it on the real program. */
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
  // Inside the sandbox these would have no network and no way to the daemon.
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
