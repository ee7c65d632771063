import { messageOf } from '../core/errors.ts';
import type { Clock } from '../platform/system/clock.ts';

/** Faults that are further apart than this belong to different outages. A remote query may take 20 s to fail. */
const LONGEST_GAP_MS = 45_000;

export interface StoreOutage {
  since: number;
  why: string;
}

/** Tells when the database keeps failing. That cannot be stored as a notice, so it is known only in memory. */
export class StoreHealth {
  private outage: (StoreOutage & { lastFaultAt: number }) | null = null;

  /** An outage counts once its faults have gone on for `patienceMs`. */
  constructor(
    private readonly clock: Clock,
    private readonly patienceMs: number,
  ) {}

  noteFault(error: unknown): void {
    const now = this.clock.now();
    this.outage = { since: this.current()?.since ?? now, why: messageOf(error), lastFaultAt: now };
  }

  noteSuccess(): void {
    this.outage = null;
  }

  lasting(): StoreOutage | null {
    const outage = this.current();
    return outage && outage.lastFaultAt - outage.since >= this.patienceMs ? outage : null;
  }

  private current(): StoreHealth['outage'] {
    return this.outage && this.clock.now() - this.outage.lastFaultAt < LONGEST_GAP_MS ? this.outage : null;
  }
}
