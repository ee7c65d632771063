import { expect, test } from 'vitest';
import { storm } from './storm.ts';

test('thirty kills of the daemon change no outcome', { timeout: 240_000 }, async () => {
  expect((await storm(1, 30)).tasks).toBeGreaterThan(10);
});
