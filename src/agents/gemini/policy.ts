import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { stringify } from 'smol-toml';
import { PRIVATE_FILE } from '../../system/home.ts';
import type { LaunchRequest } from '../adapter.ts';
import { withParts } from '../permissions.ts';
import { ownPolicies } from './settings.ts';
import { SHELL } from './tools.ts';

/** Without these, `npm test | tail` would be denied. */
const ONLY_LOOK = ['cat', 'grep', 'head', 'ls', 'pwd', 'tail', 'wc', 'git diff', 'git log', 'git show', 'git status'];

/** Left to itself, a headless Gemini CLI has no tool that writes, and still ends in success. */
export function policyOptions({ permissions, allowed, runDir, env, workspace }: LaunchRequest): string[] {
  if (permissions === 'full') return ['--approval-mode', 'yolo'];
  // The lowest priority, so that any rule of the user's own wins.
  const allow = { toolName: SHELL, decision: 'allow', priority: 0 };
  const freely = { ...allow, allowRedirection: true, allowCommandSubstitution: true };
  const rule =
    permissions === 'shell'
      ? [freely]
      : [
          { ...freely, commandPrefix: [...withParts(allowed.commands), ...allowed.programs] },
          { ...allow, commandPrefix: ONLY_LOOK },
        ];
  const file = join(runDir, 'policy.toml');
  writeFileSync(file, stringify({ rule }), PRIVATE_FILE);
  // The flag replaces the user's policies, so they are named again.
  return ['--approval-mode', 'auto_edit', ...[...ownPolicies(env, workspace), file].map((path) => `--policy=${path}`)];
}
