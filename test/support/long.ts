import { test } from 'vitest';

/** `npm run test:long` adds the slow tests for which CI has no time. */
export const isLongRun = Boolean(process.env.HEELER_TEST_LONG);

export const longTest = test.runIf(isLongRun);

/** All the rows of a table in a long run, and otherwise the last. */
export function sampled<Row>(rows: readonly Row[]): Row[] {
  return rows.slice(isLongRun ? 0 : -1);
}
