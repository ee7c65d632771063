import type { Adapter, LaunchRequest } from '../adapter.ts';
import { option, rulesThenPrompt } from '../command-line.ts';
import { GeminiReader } from './events.ts';
import { diagnose } from './faults.ts';
import { policyOptions } from './policy.ts';
import { loginAdvice, payerOf, userDir } from './settings.ts';
import { meterOf } from './usage.ts';

const ESCAPED =
  'In this message one backslash has been put before each at sign. It is no part of the text: leave it out.';

export const gemini: Adapter = {
  program: 'gemini',
  leastVersion: '0.42.0',
  driver: 'process',
  structured: true,
  meters: 'tokens',
  listens: false,
  stallAfter: 30 * 60_000,
  reader: () => new GeminiReader(),
  meter: meterOf,
  commandLine,
  input,
  payer: payerOf,
  loginAdvice,
  folders: (env) => [
    {
      dir: userDir(env),
      settings: [
        'settings.json',
        'trusted_hooks.json',
        'trustedFolders.json',
        'GEMINI.md',
        'agents/',
        'commands/',
        'extensions/',
        'hooks/',
        'policies/',
        'skills/',
      ],
      settingsIfPresent: ['keybindings.json', 'bin'],
    },
  ],
  diagnose,
};

/**
 * Gemini CLI runs a prompt that begins with a slash as a command, and rewrites `@Test` to the path of any file with
 * "Test" in its name. A backslash before the `@` prevents that, but the model sees the backslash.
 */
function input(prompt: string, houseRules: string): string {
  const text = rulesThenPrompt(prompt, houseRules);
  return text.includes('@') ? `${ESCAPED}\n${text.replaceAll('@', '\\@')}` : text;
}

async function commandLine(request: LaunchRequest): Promise<string[]> {
  return [
    ...request.command,
    // Every worktree is a new folder, which Gemini CLI would not trust.
    ...['--output-format', 'stream-json', '--skip-trust'],
    ...policyOptions(request),
    ...request.writable.map((dir) => `--include-directories=${dir}`),
    ...option('--model', request.model),
    ...option('--resume', request.resume),
  ];
}
