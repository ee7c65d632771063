import type { Signal } from '../../../core/watchdog/signal.ts';
import type { Adapter } from '../adapter.ts';
import { faultInOutput, RETRY_NOTICE } from '../faults/last-words.ts';

/** Any program that reads a prompt and exits 0 when it has finished. */
export const command: Adapter = {
  program: null,
  driver: 'process',
  structured: false,
  meters: null,
  listens: false,
  stallAfter: 30 * 60_000,
  reader: () => ({ framing: 'text', read }),
  commandLine: async (request) => request.command,
  payer: () => null,
};

function read(text: string, stream: 'out' | 'err'): Signal[] {
  const isOnlyRetries =
    RETRY_NOTICE.test(text.slice(-500)) &&
    text
      .trim()
      .split('\n')
      .every((line) => RETRY_NOTICE.test(line));
  const trouble = isOnlyRetries ? faultInOutput({ stderr: text, stdout: '' }) : null;
  if (trouble) return [{ type: 'retrying', trouble }];
  return [stream === 'out' ? { type: 'printed', text } : { type: 'complained', text, alive: true }];
}
