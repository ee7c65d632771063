import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { quote } from 'shell-quote';
import { PRIVATE_FILE } from '../../../platform/system/home.ts';
import type { LaunchRequest } from '../adapter.ts';
import { withParts } from '../permissions.ts';
import { sandboxFault } from './sandbox.ts';

/**
 * Gives the agent or subagent whose hook this is its oldest unread message. It is written in `sh` because it runs
 * after every tool call and must be fast.
 */
const MAIL_HOOK = `event=$2
cd "$1" && set -- mail-*.unread && [ -e "$1" ] || exit 0
reader=$(command -p grep -o '"agent_id":"[[:alnum:]]*' | command -p head -n 1)
for mail; do
  case $mail in *-for-*) to=\${mail##*-for-} ;; *) to=.unread ;; esac
  [ "$to" = "\${reader##*\\"}.unread" ] || continue
  printf '{"hookSpecificOutput":{"hookEventName":"%s","additionalContext":' "$event"
  command -p cat "$mail" && printf '}}' && command -p mv "$mail" "\${mail%.unread}.read"
  exit
done`;

/** After this long Claude Code stops all work in the background, subagents too. heeler applies it to commands alone. */
export const BACKGROUND_WAIT = 'CLAUDE_CODE_PRINT_BG_WAIT_CEILING_MS';

/** What heeler's plugin offers a worker, if the user has installed it. */
const WORKER_TOOLS = ['mcp__plugin_heeler_heeler__done', 'mcp__plugin_heeler_heeler__blocked'];

/** Claude Code silently ignores the whole file if one key has the wrong type, so tests use the real program. */
export async function settingsFor(request: LaunchRequest): Promise<object> {
  const { mailbox, permissions, allowed, env, writable, caches } = request;
  const script = join(request.runDir, 'mail.sh');
  writeFileSync(script, MAIL_HOOK, PRIVATE_FILE);
  // One command line, with no `args`: a version that ignored those would run a bare shell on the hook's input.
  const mailOn = (event: string): object[] => [
    { hooks: [{ type: 'command', command: quote(['exec', '/bin/sh', script, mailbox, event]) }] },
  ];
  const common = {
    env: { [BACKGROUND_WAIT]: '0' },
    disableAllHooks: false,
    hooks: { PostToolBatch: mailOn('PostToolBatch'), Stop: mailOn('Stop') },
  };
  const allowing = (tools: string[]): object => ({
    allow: [...tools, ...WORKER_TOOLS],
    additionalDirectories: writable,
  });
  if (permissions !== 'workspace') return { ...common, permissions: allowing(['Bash']) };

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
    ...common,
    permissions: allowing(allow),
    ...((await sandboxFault(env)) ? {} : { sandbox }),
  };
}
