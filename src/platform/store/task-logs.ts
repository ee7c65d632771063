import { EventEmitter } from 'node:events';
import type { JournalEntry } from '../../core/fleet.ts';
import { clip } from '../../core/text/format.ts';
import type { Clock } from '../system/clock.ts';
import { maskShapes } from '../system/secrets.ts';

/** A task keeps two parts of this size, so the newest output always survives. */
export const PART_BYTES = 4 * 1024 * 1024;
const ENTRY_CHARACTERS = 1024 * 1024;

export interface LogEntry {
  /** Milliseconds since 1970, with a fraction that makes it rise strictly. */
  at: number;
  /** `heeler`, an attempt's id, `setup`, or a check's name. */
  source: string;
  kind: 'note' | 'said' | 'call' | 'result' | 'output' | 'fault';
  text: string;
}

/** What each task's runs printed and what heeler did, masked, in one stream of bounded size. */
export abstract class TaskLogs {
  protected readonly followers = new EventEmitter().setMaxListeners(0);
  private lastAt = 0;

  constructor(private readonly clock: Clock) {}

  append(task: string, entries: Omit<LogEntry, 'at'>[]): void {
    if (entries.length === 0) return;
    const stamped = entries.map((entry) => ({
      at: this.nextTime(),
      ...entry,
      text: clip(entry.text, ENTRY_CHARACTERS),
    }));
    this.keep(task, stamped);
    this.notifyFollowers(task, stamped);
  }

  /** Appends one entry from heeler itself. */
  appendOwn(task: string, kind: 'note' | 'fault', text: string): void {
    this.append(task, [{ source: 'heeler', kind, text }]);
  }

  /** Takes what has just been written to the journal. */
  note(journal: JournalEntry[]): void {
    for (const { task, text } of journal) this.appendOwn(task, 'note', maskShapes(text));
  }

  /** Passes on what the log holds, and then what is added, until `end` resolves. */
  async follow(task: string, listener: (entries: LogEntry[]) => void, end: Promise<void>): Promise<void> {
    let early: LogEntry[] | null = [];
    const onEntries = (entries: LogEntry[]): void => {
      if (early) early = early.concat(entries);
      else listener(entries);
    };
    this.followers.on(`task ${task}`, onEntries);
    try {
      const stored = await this.read(task);
      const known = new Set(early.length > 0 ? stored.map(({ at }) => at) : []);
      listener([...stored, ...early.filter(({ at }) => !known.has(at))]);
      early = null;
      await end;
      await this.flush();
    } finally {
      this.followers.off(`task ${task}`, onEntries);
    }
  }

  /** Resolves when all that was appended can be read, and has been passed on. */
  async flush(): Promise<void> {}

  abstract read(task: string): Promise<LogEntry[]>;

  abstract remove(tasks: string[]): Promise<void>;

  protected abstract keep(task: string, entries: LogEntry[]): void;

  protected notifyFollowers(task: string, entries: LogEntry[]): void {
    this.followers.emit(`task ${task}`, entries);
  }

  private nextTime(): number {
    this.lastAt = Math.max(this.clock.now(), this.lastAt + 1 / 1024);
    return this.lastAt;
  }
}
