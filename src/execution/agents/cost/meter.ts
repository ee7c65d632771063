import { type Observation, observe } from '../../../core/watchdog/observation.ts';
import type { Signal } from '../../../core/watchdog/signal.ts';

/** Gives a run's totals so far, for a program whose output has them only at the end. */
export type Meter = (conversation: string) => Signal[];

const INTERVAL_MS = 1_000;

/** Adds a meter's readings to what the run's output has shown. */
export class MeterReader {
  private readAt = -Infinity;

  constructor(private readonly meter: Meter | undefined) {}

  readIfDue(seen: Observation, now: number): void {
    if (now - this.readAt < INTERVAL_MS) return;
    this.readAt = now;
    this.read(seen);
  }

  read(seen: Observation): void {
    if (!this.meter || seen.conversation === null) return;
    try {
      for (const signal of this.meter(seen.conversation)) observe(seen, signal);
    } catch {
      // It reads a program's private files, which may be missing or changed. The totals at the end still count.
    }
  }
}
