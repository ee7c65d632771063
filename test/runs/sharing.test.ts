import { spawn } from 'node:child_process';
import { expect, onTestFinished, test, vi } from 'vitest';
import { onTick } from '../../src/execution/runs/clock.ts';
import { processSnapshot } from '../../src/execution/runs/process-snapshot.ts';

test('callers share a reading of the process table, but never one from before they asked', async () => {
  const [first, second] = await Promise.all([processSnapshot(), processSnapshot()]);
  expect(second).toBe(first);
  const child = spawn('/bin/sleep', ['30'], { env: { HEELER_RUN: 'a-run' } });
  onTestFinished(() => void child.kill());
  expect((await processSnapshot()).find(({ pid }) => pid === child.pid)?.markers()).toEqual(['a-run']);
});

test.each([
  [1, 3],
  [500, 1],
])('each of %i runs hears every tick, and has %i turns in 750 ms', (runs, turns) => {
  vi.useFakeTimers();
  onTestFinished(() => void vi.useRealTimers());
  const heard = Array.from({ length: runs }, (): boolean[] => []);
  const stops = heard.map((ticks) => onTick((isItsTurn) => ticks.push(isItsTurn)));
  vi.advanceTimersByTime(750);
  for (const stop of stops) stop();
  expect(heard.map((ticks) => [ticks.length, ticks.filter(Boolean).length])).toEqual(heard.map(() => [3, turns]));
});
