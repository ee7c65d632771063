import { join } from 'node:path';
import { writeJson } from '../../../platform/system/files.ts';
import type { Adapter, LaunchRequest } from '../adapter.ts';
import { option, rulesThenPrompt } from '../command-line.ts';
import { VERDICT_SCHEMA } from '../verdict.ts';
import { codexHome, loginOf } from './account.ts';
import { CodexReader } from './events.ts';
import { diagnose } from './faults.ts';
import { meterOf } from './meter.ts';
import { removePlaceholders, sandboxAdvice, sandboxOptions } from './sandbox.ts';

const OVERRIDES = [
  'approval_policy="never"',
  // A login shell would replace the task's PATH, on which `heeler` and the project's tools are found.
  'allow_login_shell=false',
  // Otherwise Codex waits for the network forever, and occupies a slot.
  'features.unbounded_connection_retries=false',
];

export const codex: Adapter = {
  program: 'codex',
  leastVersion: '0.130.0',
  driver: 'process',
  structured: true,
  meters: 'tokens',
  listens: false,
  stallAfter: 30 * 60_000,
  reader: () => new CodexReader(),
  meter: meterOf,
  commandLine,
  input: rulesThenPrompt,
  payer: (env) => loginOf(env).payer,
  loginAdvice: (env) => loginOf(env).advice ?? null,
  folders: (env) => [
    {
      dir: codexHome(env),
      settings: [
        'config.toml',
        'hooks.json',
        '.env',
        'AGENTS.md',
        'AGENTS.override.md',
        'agents/',
        'hooks/',
        'plugins/',
        'prompts/',
        'rules/',
        'skills/',
      ],
      settingsIfPresent: ['packages'],
    },
  ],
  diagnose,
  resetsRoundedTo: 60_000,
  tidy: removePlaceholders,
  advice: async (env, permissions) => (permissions === 'workspace' ? sandboxAdvice(env) : null),
};

async function commandLine(request: LaunchRequest): Promise<string[]> {
  const schema = request.wantsVerdict ? join(request.runDir, 'verdict-schema.json') : null;
  if (schema) writeJson(schema, { ...VERDICT_SCHEMA, additionalProperties: false });
  return [
    ...request.command,
    ...['exec', '--json', '--skip-git-repo-check'],
    ...OVERRIDES.flatMap((setting) => ['-c', setting]),
    ...sandboxOptions(request),
    ...option('--model', request.model),
    ...option('--output-schema', schema),
    ...option('resume', request.resume),
    '-',
  ];
}
