import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { lastWorker, type Task } from '../../../core/task/task.ts';
import type { Layout } from '../../../platform/config/marker-layout.ts';
import { publish } from '../disk.ts';
import { nameOf } from '../names.ts';

/** Keeps a file's name within 255 bytes, in any script. */
const LONGEST_CHECK_NAME = 40;

/** Brings the latest attempt's files in `retry-counters/` up to date. A count has no file until it is above 0. */
export function showCounters({ counters }: Layout, task: Task): void {
  const attempt = lastWorker(task);
  if (!attempt) return;
  const counts = new Map([['count', attempt.failedEdits ?? 0]]);
  const failures = {
    ...Object.fromEntries(task.gate.checks.map(({ name }) => [name, 0])),
    ...task.tally.failuresByCheck,
  };
  for (const [check, count] of Object.entries(failures)) {
    const suffix = `${fileNameOf(check)}.qc_count`;
    counts.set(suffix, (counts.get(suffix) ?? 0) + count);
  }
  for (const [suffix, count] of counts) {
    const file = join(counters, `${nameOf(task)}.${suffix}`);
    // A count that the user's scripts wrote stays until heeler has one of its own.
    const isReset = suffix === 'count' ? attempt.failedEdits === 0 : task.retriedAt > 0;
    if (count > 0 || (isReset && existsSync(file))) publish(file, `${count}\n`);
  }
}

/** A check may be named by its command: `./check.sh` gives `check.sh`, and `npm test` gives `npm_test`. */
function fileNameOf(check: string): string {
  const words = check.replace(/^\W*\//, '').match(/[\p{L}\p{N}_.-]+/gu) ?? ['check'];
  return [...words.join('_')].slice(0, LONGEST_CHECK_NAME).join('');
}
