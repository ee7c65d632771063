import { messageOf } from '../../core/errors.ts';
import { Alarm } from '../../platform/system/alarm.ts';
import type { Clock } from '../../platform/system/clock.ts';
import { log } from '../../platform/system/log.ts';

const RETRY_MS = 1_000;

/** The tasks whose files need checking, without duplicates, and the recent errors. */
export class RetryQueue {
  private readonly alarm: Alarm;
  private readonly entries = new Map<string, { id: string; at: number }>();
  /** When each error last occurred. */
  private readonly recentFaults = new Map<string, number>();
  private retryAt = Infinity;

  constructor(private readonly clock: Clock) {
    this.alarm = new Alarm(clock);
  }

  add(id: string, at = 0): void {
    const key = id.toLowerCase();
    const earlier = this.entries.get(key)?.at ?? at;
    this.entries.delete(key);
    this.entries.set(key, { id, at: Math.min(at, earlier) });
    this.wake();
  }

  wake(): void {
    this.alarm.ring();
  }

  /** Takes the newest due ids, so that new changes do not wait behind a backlog. */
  take(most: number): string[] {
    const now = this.clock.now();
    const due = [...this.entries].filter(([, { at }]) => at <= now).slice(-most);
    for (const [key] of due) this.entries.delete(key);
    return due.map(([, { id }]) => id);
  }

  hasDue(): boolean {
    return this.nextAt() <= this.clock.now();
  }

  async untilDue(): Promise<void> {
    const at = Math.min(this.nextAt(), this.retryAt);
    this.retryAt = Infinity;
    await this.alarm.sleepUntil(at);
  }

  /** If `work` fails, records the error and queues these tasks again for later. */
  async attempt(ids: string[], work: () => Promise<void>): Promise<void> {
    try {
      await work();
    } catch (error) {
      const fault = messageOf(error);
      if (!this.recentFaults.has(fault)) log(`marker files: ${fault}`);
      this.recentFaults.set(fault, this.clock.now());
      this.retryAt = this.clock.now() + RETRY_MS;
      for (const id of ids) this.add(id, this.retryAt);
    }
  }

  faults(): string[] {
    for (const [fault, at] of this.recentFaults)
      if (this.clock.now() - at > 3 * RETRY_MS) this.recentFaults.delete(fault);
    return [...this.recentFaults.keys()].slice(0, 3);
  }

  private nextAt(): number {
    let soonest = Infinity;
    for (const { at } of this.entries.values()) soonest = Math.min(soonest, at);
    return soonest;
  }
}
