import { EventEmitter } from 'node:events';
import { renameSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { clip } from '../core/text/format.ts';
import { appendJsonLines, readJsonLines, sizeOf } from '../system/files.ts';
import type { Home } from '../system/home.ts';

/** A task keeps two files of this size, so the newest output always survives. */
const FILE_BYTES = 4 * 1024 * 1024;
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
export class TaskLogs {
  private readonly followers = new EventEmitter().setMaxListeners(0);
  private lastAt = 0;

  constructor(private readonly home: Home) {}

  append(task: string, entries: Omit<LogEntry, 'at'>[]): void {
    if (entries.length === 0) return;
    const stamped = entries.map((entry) => ({
      at: this.nextTime(),
      ...entry,
      text: clip(entry.text, ENTRY_CHARACTERS),
    }));
    const [older, file] = this.filesOf(task);
    try {
      if (sizeOf(file) >= FILE_BYTES) renameSync(file, older);
      appendJsonLines(file, stamped);
    } catch {
      // A log that cannot be written is no reason to stop the work.
    }
    this.followers.emit(`task ${task}`, stamped);
  }

  read(task: string): LogEntry[] {
    return this.filesOf(task).flatMap((file) => readJsonLines<LogEntry>(file));
  }

  /** Returns the function that ends the following. */
  follow(task: string, listener: (entries: LogEntry[]) => void): () => void {
    this.followers.on(`task ${task}`, listener);
    return () => this.followers.off(`task ${task}`, listener);
  }

  remove(task: string): void {
    for (const file of this.filesOf(task)) rmSync(file, { force: true });
  }

  private nextTime(): number {
    this.lastAt = Math.max(Date.now(), this.lastAt + 1 / 1024);
    return this.lastAt;
  }

  private filesOf(task: string): [older: string, newer: string] {
    return [join(this.home.logs, `${task}.older`), join(this.home.logs, `${task}.jsonl`)];
  }
}
