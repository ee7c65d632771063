import { readFileSync, rmSync } from 'node:fs';
import { type Clock, systemClock } from '../../src/platform/system/clock.ts';

// This runs inside a daemon. On SIGUSR2 its time moves on by the milliseconds in the file `skip`.

let skipped = 0;
const timers = new Set<{ at: number; fire(): void }>();

export const clock: Clock = {
  now: () => Date.now() + skipped,
  after(ms, callback) {
    const cancel = () => void (timers.delete(timer) && cancelReal());
    const timer = { at: clock.now() + ms, fire: () => [cancel(), callback()] };
    const cancelReal = systemClock.after(ms, timer.fire);
    timers.add(timer);
    return cancel;
  },
  sleep: (ms, abort) =>
    new Promise((resolve) => {
      const cancel = clock.after(abort?.aborted ? 0 : ms, resolve);
      abort?.addEventListener('abort', () => resolve(cancel()));
    }),
};

process.on('SIGUSR2', () => {
  skipped += Number(readFileSync('skip', 'utf8'));
  for (const timer of [...timers]) if (timer.at <= clock.now()) timer.fire();
  rmSync('skip');
});
