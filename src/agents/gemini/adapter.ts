import type { Adapter, LaunchRequest } from '../adapter.ts';
import { option } from '../command-line.ts';
import { GeminiReader } from './events.ts';
import { diagnose } from './faults.ts';
import { policyOptions } from './policy.ts';
import { payerOf } from './settings.ts';

export const gemini: Adapter = {
  program: 'gemini',
  structured: true,
  meters: 'tokens',
  listens: false,
  // They also keep a prompt that begins with a slash from being run as one of its commands.
  rulesInPrompt: true,
  stallAfter: 30 * 60_000,
  reader: () => new GeminiReader(),
  commandLine,
  payer: payerOf,
  diagnose,
};

async function commandLine(request: LaunchRequest): Promise<string[]> {
  return [
    ...request.command,
    // Each worktree is a folder that it has never been told to trust.
    ...['--output-format', 'stream-json', '--skip-trust'],
    ...policyOptions(request),
    ...option('--model', request.model),
    ...option('--resume', request.resume),
  ];
}
