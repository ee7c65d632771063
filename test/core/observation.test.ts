import { expect, test } from 'vitest';
import { newObservation, observe } from '../../src/core/watchdog/observation.ts';

test.each([
  ['before all the failures', 0, 3],
  ['between two of them', 25, 1],
  ['after them', 35, 0],
])('an edit that succeeded %s, and is reported last, counts where it happened', (_, at, failedInARow) => {
  const seen = newObservation();
  for (const time of [10, 20, 30, at]) {
    const id = String(time);
    observe(seen, { type: 'called', call: { id, tool: 'Edit', fingerprint: id, edits: 'a.txt' } });
    observe(seen, { type: 'returned', id, ok: time === at, text: '', fingerprint: id, at: time });
  }
  expect(seen.failedEdits).toBe(failedInARow);
});
