import assert from 'node:assert/strict';
import { inWorld } from '../agent.ts';
import { type Figure, timed, under } from '../measure.ts';
import { memoryOf } from '../usage.ts';

/** A check that prints TAP for that many tests, as Node does. */
export function report({ size = 100_000 }): Promise<Figure[]> {
  const point = String.raw`# Subtest: test &\nok & - test &\n  ---\n  duration_ms: 0.1\n  ...`;
  const run = `echo TAP version 13; seq ${size} | sed 's/.*/${point}/'; echo 1..${size}`;
  return inWorld({ agent: 'scripted', gate: { checks: [{ run }] } }, async (w) => {
    await w.heeler('up');
    const ms = await timed(async () => assert.equal((await w.run('t', 'echo 1 >a.js')).overall, 'PASS'));
    const name = `A report of ${size.toLocaleString('en')} tests`;
    return [
      { name: `${name}: the whole task`, samples: [ms], unit: 'ms' },
      under(200, 'MB', `${name}: the daemon's peak memory`, [memoryOf((await w.json('status')).pid, 'VmHWM')]),
    ];
  });
}
