import type { ToolCall } from './signal.ts';

export const WARN_AT = 5;
export const STOP_AT = 10;
const LONGEST_CYCLE = 4;

/** One finished call. The fingerprint covers both the call and its result. */
export interface CallRecord {
  fingerprint: string;
  summary: string;
}

export interface Loop {
  repeats: number;
  calls: string[];
}

export function remember(history: CallRecord[], call: ToolCall, result: string): CallRecord[] {
  // Polling with a wait between calls does not count as a loop.
  if (call.waits) return [];
  const record = { fingerprint: `${call.fingerprint} ${result}`, summary: `${call.tool} ${call.summary}` };
  return [...history.slice(1 - STOP_AT * LONGEST_CYCLE), record];
}

/** The most repeated cycle at the end of the call history. */
export function longestLoop(history: CallRecord[]): Loop {
  let loop: Loop = { repeats: 0, calls: [] };
  for (let length = 1; length <= LONGEST_CYCLE; length++) {
    let matched = length;
    while (
      matched < history.length &&
      history.at(-matched - 1)?.fingerprint === history.at(length - matched - 1)?.fingerprint
    ) {
      matched++;
    }
    const repeats = Math.floor(Math.min(matched, history.length) / length);
    if (repeats > loop.repeats) loop = { repeats, calls: history.slice(-length).map((record) => record.summary) };
  }
  return loop;
}

export function loopWarning({ repeats, calls }: Loop): string {
  return `Warning from heeler, your supervisor: you have repeated this ${repeats} times with the same result: ${calls.join('; ')}. Take another approach, or sleep between calls if you are waiting for something. At ${STOP_AT} repeats this attempt is ended.`;
}
