import { join } from 'node:path';
import { readJson, writeJson } from '../../platform/system/files.ts';
import { RunClock } from './clock.ts';

/** The run's own time at one moment, which is given by the wall clock and by the system's steady one. */
interface Reading {
  elapsed: number;
  at: number;
  steady?: number;
}

/** It stands still while a Linux machine sleeps, and all processes share it. */
const steadyNow = (): number => Number(process.hrtime.bigint() / 1_000_000n);

/**
 * Takes up a run's clock where the last daemon left it. While no daemon watched, the run is only known to have been
 * running up to its last output.
 */
export function resumeClock(runDir: string, startedAt: number, lastOutputAt: number): RunClock {
  const file = join(runDir, 'clock.json');
  const save = (elapsed: number): void => {
    try {
      writeJson(file, { elapsed, at: Date.now(), steady: steadyNow() } satisfies Reading);
    } catch {
      // A full disk must not end the run.
    }
  };
  const { elapsed, at, steady = -Infinity } = readJson<Reading>(file) ?? { elapsed: 0, at: startedAt };
  const now = elapsed + Math.max(0, Math.min(lastOutputAt - at, steadyNow() - steady));
  save(now);
  return new RunClock(now, save);
}
