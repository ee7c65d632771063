import { noPostings, type Postings } from '../core/delivery/schedule.ts';
import type { Alarm } from '../platform/system/alarm.ts';

const MOST_REMEMBERED = 1_000;

interface Orchestrator {
  postings: Postings;
  /** Of the one hook that is waiting to wake it. */
  waiter: Alarm | null;
}

/** What each orchestrator has been told. A new daemon tells it again. */
export class Orchestrators {
  private readonly known = new Map<string, Orchestrator>();

  recordOf(names: string[]): Orchestrator {
    const key = names.join();
    const record = this.known.get(key) ?? { postings: noPostings(), waiter: null };
    // The latest goes last, so that the oldest can be dropped.
    this.known.delete(key);
    this.known.set(key, record);
    for (const oldest of [...this.known.keys()].slice(0, -MOST_REMEMBERED)) this.known.delete(oldest);
    return record;
  }
}
