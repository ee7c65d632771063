import { setTimeout as sleep } from 'node:timers/promises';

/** The daemon's source of time. Only code that compares with file times reads the machine's clock directly. */
export interface Clock {
  now(): number;
  /** Calls back after that long, or after 24 days if that is sooner. Returns the function that cancels it. */
  after(ms: number, callback: () => void): () => void;
  /** Ends early if `abort` fires. */
  sleep(ms: number, abort?: AbortSignal): Promise<void>;
}

/** A longer timer would fire at once. */
const LONGEST_TIMER_MS = 2 ** 31 - 1;

export const systemClock: Clock = {
  now: () => Date.now(),
  after(ms, callback) {
    const timer = setTimeout(callback, Math.min(ms, LONGEST_TIMER_MS));
    return () => clearTimeout(timer);
  },
  sleep: (ms, signal) => sleep(Math.min(ms, LONGEST_TIMER_MS), undefined, { signal }).catch(() => {}),
};

/** Converts a time that a file or a caller on this machine has given. */
export function fromMachineTime(clock: Clock, time: number): number {
  return time + clock.now() - Date.now();
}

/** How far local time is ahead of UTC, in milliseconds. */
export function utcOffset(): number {
  return -new Date().getTimezoneOffset() * 60_000 || 0;
}
