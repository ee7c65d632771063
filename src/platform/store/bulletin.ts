import { EventEmitter } from 'node:events';
import type { Task } from '../../core/task/task.ts';

/** Events for the views of the database, such as marker files, that are not part of any core decision. */
export class Bulletin extends EventEmitter<{
  dispatched: [task: Task, prompt: () => string];
  delivered: [notices: number[]];
  /** An ending is about to be reported. A view that is outdated delays that until it is up to date. */
  telling: [holdUntil: (caughtUp: Promise<unknown>) => void];
  /** A run has stopped. The reader of marker files delays what follows until it has taken the task's. */
  stopped: [task: string, timeoutMs: number, holdUntil: (taken: Promise<unknown>) => void];
}> {
  /** Call this before concluding that a run has made no claim, since its marker may be a moment old. */
  async untilMarkersAreTaken(task: string, timeoutMs: number): Promise<void> {
    const holds: Promise<unknown>[] = [];
    this.emit('stopped', task, timeoutMs, (taken) => holds.push(taken));
    await Promise.all(holds);
  }

  /** Call this before reporting an ending, since the receiver may read the task's files at once. */
  async untilViewsAreCurrent(): Promise<void> {
    const holds: Promise<unknown>[] = [];
    this.emit('telling', (caughtUp) => holds.push(caughtUp));
    await Promise.all(holds);
  }
}
