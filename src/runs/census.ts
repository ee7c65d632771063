import { setImmediate as breathe, setTimeout as sleep } from 'node:timers/promises';
import { listProcesses, type ProcessEntry } from './process-table.ts';

/** After a reading of the table, the next waits this many times as long as it took. */
const REST = { factor: 8, longestMs: 250 };

let next: Promise<ProcessEntry[]> | null = null;
let restedAt = 0;

/**
 * The process table, read after this call. All who ask meanwhile share that reading, so that the cost of many runs
 * that end together does not grow with the square of their number.
 */
export function census(): Promise<ProcessEntry[]> {
  next ??= take();
  return next;
}

async function take(): Promise<ProcessEntry[]> {
  const rest = restedAt - performance.now();
  await (rest > 0 ? sleep(rest) : breathe());
  next = null;
  const start = performance.now();
  const table = await listProcesses();
  const end = performance.now();
  restedAt = end + Math.min((end - start) * REST.factor, REST.longestMs);
  return table;
}
