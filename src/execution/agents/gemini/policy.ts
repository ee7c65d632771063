import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { stringify } from 'smol-toml';
import { PRIVATE_FILE } from '../../../platform/system/home.ts';
import type { LaunchRequest } from '../adapter.ts';
import { READ_ONLY, withParts } from '../permissions.ts';
import { ownPolicies } from './settings.ts';
import { SHELL } from './tools.ts';

const NO_MCP_TOOLS = { toolName: '*', mcpName: '*', decision: 'deny' };

/** Gemini CLI matches each part of a command separately, without its redirections. */
function prefixesOf(commands: string[]): string[] {
  const bare = withParts(commands).map((part) => part.replace(/\s+[\d&]?[<>].*/s, ''));
  return [...new Set([...commands, ...bare])];
}

/** Without a policy, headless Gemini CLI has no tool that can write, and still reports success. */
export function policyOptions({ permissions, allowed, runDir, env, workspace }: LaunchRequest): string[] {
  // Any other mode denies `rm -r` and `cd /tmp`, whatever the rules allow.
  const mode = ['--approval-mode', permissions === 'workspace' ? 'auto_edit' : 'yolo'];
  if (permissions === 'full') return mode;
  const rules = permissions === 'shell' ? [NO_MCP_TOOLS] : shellRules(allowed);
  const file = join(runDir, 'policy.toml');
  // The lowest priority, so that any rule of the user's own wins.
  writeFileSync(file, stringify({ rule: rules.map((rule) => ({ ...rule, priority: 0 })) }), PRIVATE_FILE);
  // The flag replaces the user's policies, so they are named again.
  return [...mode, ...[...ownPolicies(env, workspace), file].map((path) => `--policy=${path}`)];
}

function shellRules({ commands, programs }: LaunchRequest['allowed']): object[] {
  const allow = { toolName: SHELL, decision: 'allow' };
  const commandPrefix = [...prefixesOf(commands), ...programs];
  return [
    { ...allow, commandPrefix, allowRedirection: true, allowCommandSubstitution: true },
    { ...allow, commandPrefix: READ_ONLY },
  ];
}
