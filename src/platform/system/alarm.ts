import type { Clock } from './clock.ts';

/** Timers stand still while the machine sleeps, so a long wait is made of short ones. */
const LONGEST_SLEEP_MS = 60_000;

/** A sleep that can be cut short. A ring that comes between two sleeps is not lost. */
export class Alarm {
  private hasRung = false;
  private onRing = (): void => {};

  constructor(private readonly clock: Clock) {}

  ring(): void {
    this.hasRung = true;
    this.onRing();
  }

  /** It may return early. */
  async sleepUntil(time: number): Promise<void> {
    if (!this.hasRung) {
      let cancel = (): void => {};
      await new Promise<void>((resolve) => {
        this.onRing = resolve;
        cancel = this.clock.after(Math.min(time - this.clock.now() + 1, LONGEST_SLEEP_MS), resolve);
      });
      cancel();
    }
    this.hasRung = false;
  }
}
