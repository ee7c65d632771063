import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { writeJson } from '../../../platform/system/files.ts';
import { PRIVATE_FILE } from '../../../platform/system/home.ts';
import type { Adapter, LaunchRequest } from '../adapter.ts';
import { option } from '../command-line.ts';
import { VERDICT_SCHEMA } from '../verdict.ts';
import { claudeDir, payerOf } from './account.ts';
import { readEvent } from './events.ts';
import { removePlaceholders, sandboxFault } from './sandbox.ts';
import { BACKGROUND_WAIT, settingsFor } from './settings.ts';
import { Subagents } from './subagents.ts';

export const claude: Adapter = {
  program: 'claude',
  // Before this one, the cost of a resumed conversation starts again from nothing.
  leastVersion: '2.1.277',
  driver: 'process',
  structured: true,
  meters: 'dollars',
  listens: true,
  stallAfter: 10 * 60_000,
  backgroundWait: (env) => Number(env[BACKGROUND_WAIT] || 10 * 60_000) || Infinity,
  reader() {
    const subagents = new Subagents();
    return { framing: 'lines', read: (line, stream) => readEvent(line, stream, subagents) };
  },
  commandLine,
  payer: payerOf,
  loginAdvice: (env, project) => (payerOf(env, project) ? null : 'run `claude auth login`, or set ANTHROPIC_API_KEY'),
  folders: (env) => [
    {
      dir: claudeDir(env),
      settings: [
        'settings.json',
        'settings.local.json',
        'CLAUDE.md',
        'agents/',
        'commands/',
        'hooks/',
        'output-styles/',
        'plugins/',
        'rules/',
        'skills/',
      ],
      settingsIfPresent: [
        env.CLAUDE_CONFIG_DIR ? '.claude.json' : '../.claude.json',
        'keybindings.json',
        'local',
        'scripts',
      ],
    },
  ],
  tidy: removePlaceholders,
  async advice(env, permissions) {
    if (permissions === 'full' && process.getuid?.() === 0 && env.IS_SANDBOX !== '1') {
      return 'Claude Code refuses permissions = "full" as root; use "shell"';
    }
    const fault = permissions === 'workspace' ? await sandboxFault(env) : null;
    return fault && `${fault}, so its shell is limited to the set-up, the checks and the package manager`;
  },
};

async function commandLine(request: LaunchRequest): Promise<string[]> {
  const [settings, rules] = [join(request.runDir, 'settings.json'), join(request.runDir, 'rules.md')];
  writeJson(settings, await settingsFor(request));
  writeFileSync(rules, request.houseRules, PRIVATE_FILE);
  return [
    ...request.command,
    ...['-p', '--output-format', 'stream-json', '--verbose'],
    // Without these events a long reply would look like a stall.
    '--include-partial-messages',
    ...['--permission-mode', request.permissions === 'full' ? 'bypassPermissions' : 'acceptEdits'],
    ...['--settings', settings, '--append-system-prompt-file', rules],
    ...option('--resume', request.resume),
    ...option('--model', request.model),
    // heeler enforces the budget itself. This flag enforces it while the daemon is down.
    ...option('--max-budget-usd', request.budgetUsd === null ? null : Math.max(request.budgetUsd, 0.0001).toFixed(4)),
    ...option('--json-schema', request.wantsVerdict ? JSON.stringify(VERDICT_SCHEMA) : null),
  ];
}
