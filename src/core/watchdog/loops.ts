import type { ToolCall } from './signal.ts';

export const WARN_AT = 5;
export const STOP_AT = 10;
const LONGEST_CYCLE = 4;

/** One finished call. The fingerprint covers both the call and its result. */
export interface Beat {
  fingerprint: string;
  summary: string;
}

export interface Loop {
  repeats: number;
  calls: string[];
}

export function remember(beats: Beat[], call: ToolCall, result: string): Beat[] {
  // Polling with a wait between calls does not count as a loop.
  if (call.waits) return [];
  const beat = { fingerprint: `${call.fingerprint} ${result}`, summary: `${call.tool} ${call.summary}` };
  return [...beats.slice(1 - STOP_AT * LONGEST_CYCLE), beat];
}

/** The most repeated cycle at the end of the call history. */
export function longestLoop(beats: Beat[]): Loop {
  let loop: Loop = { repeats: 0, calls: [] };
  for (let length = 1; length <= LONGEST_CYCLE; length++) {
    let matched = length;
    while (
      matched < beats.length &&
      beats.at(-matched - 1)?.fingerprint === beats.at(length - matched - 1)?.fingerprint
    ) {
      matched++;
    }
    const repeats = Math.floor(Math.min(matched, beats.length) / length);
    if (repeats > loop.repeats) loop = { repeats, calls: beats.slice(-length).map((beat) => beat.summary) };
  }
  return loop;
}

export function loopWarning({ repeats, calls }: Loop): string {
  return `Warning from heeler, your supervisor: you have repeated this ${repeats} times with the same result: ${calls.join('; ')}. Take another approach, or sleep between calls if you are waiting for something. At ${STOP_AT} repeats this attempt is ended.`;
}
