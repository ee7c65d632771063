import { setTimeout as sleep, setImmediate as yieldToEventLoop } from 'node:timers/promises';
import { listProcesses, type ProcessEntry } from './process-table.ts';

/**
 * Reading the table is costly, so each reading is followed by a pause that is `factor` times as long.
 * Idle time before it counts toward the pause, up to `savedUpMs`, so a few readings in a row need not wait.
 */
const REST = { factor: 8, longestMs: 250, savedUpMs: 1_000 };

let next: Promise<ProcessEntry[]> | null = null;
let restedAt = -Infinity;

/**
 * The process table, read after this call. Concurrent callers share one reading, so that the cost of many runs
 * that end together does not grow with the square of their number.
 */
export function processSnapshot(): Promise<ProcessEntry[]> {
  next ??= take();
  return next;
}

async function take(): Promise<ProcessEntry[]> {
  const rest = restedAt - performance.now();
  await (rest > 0 ? sleep(rest) : yieldToEventLoop());
  next = null;
  const start = performance.now();
  const table = await listProcesses();
  const end = performance.now();
  restedAt = Math.max(restedAt, end - REST.savedUpMs) + Math.min((end - start) * REST.factor, REST.longestMs);
  return table;
}
