import { renameSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import type { Clock } from '../system/clock.ts';
import { appendJsonLines, readJsonLines, sizeOf } from '../system/files.ts';
import type { Home } from '../system/home.ts';
import { type LogEntry, PART_BYTES, TaskLogs } from './task-logs.ts';

/** The logs of a single machine: two files for each task. */
export class LogFiles extends TaskLogs {
  constructor(
    private readonly home: Home,
    clock: Clock,
  ) {
    super(clock);
  }

  async read(task: string): Promise<LogEntry[]> {
    return this.filesOf(task).flatMap((file) => readJsonLines<LogEntry>(file));
  }

  async remove(tasks: string[]): Promise<void> {
    for (const file of tasks.flatMap((task) => this.filesOf(task))) rmSync(file, { force: true });
  }

  protected keep(task: string, entries: LogEntry[]): void {
    const [older, file] = this.filesOf(task);
    try {
      if (sizeOf(file) >= PART_BYTES) renameSync(file, older);
      appendJsonLines(file, entries);
    } catch {
      // A log that cannot be written is no reason to stop the work.
    }
  }

  private filesOf(task: string): [older: string, newer: string] {
    return [join(this.home.logs, `${task}.older`), join(this.home.logs, `${task}.jsonl`)];
  }
}
