import { noPostings, type Postings } from '../core/delivery/schedule.ts';
import type { Alarm } from '../platform/system/alarm.ts';

const MOST_REMEMBERED = 1_000;

interface Orchestrator {
  postings: Postings;
  /** The alarm of the hook that is waiting to wake the orchestrator. */
  waiter: Alarm | null;
  /** The notices of the last wake. Claude Code can drop a wake, so they are delivered only once the model replies. */
  unanswered: number[];
}

/** What has been sent to each orchestrator. It is kept in memory only, so a new daemon sends it again. */
export class Orchestrators {
  private readonly known = new Map<string, Orchestrator>();

  recordOf(names: string[]): Orchestrator {
    const key = names.join();
    const record = this.known.get(key) ?? { postings: noPostings(), waiter: null, unanswered: [] };
    // Re-insert the key, so that the least recently used entries come first and can be dropped.
    this.known.delete(key);
    this.known.set(key, record);
    for (const oldest of [...this.known.keys()].slice(0, -MOST_REMEMBERED)) this.known.delete(oldest);
    return record;
  }
}
