import { EventEmitter } from 'node:events';
import type { Task } from '../../core/task/task.ts';

/** Events for the views of the database, such as marker files, that are not part of any core decision. */
export class Bulletin extends EventEmitter<{
  dispatched: [task: Task, prompt: () => string];
  delivered: [notices: number[]];
  /** An ending is about to be reported. A view that is outdated delays that until it is up to date. */
  telling: [holdUntil: (caughtUp: Promise<unknown>) => void];
}> {
  /** Call this before reporting an ending, since the receiver may read the task's files at once. */
  async untilViewsAreCurrent(): Promise<void> {
    const holds: Promise<unknown>[] = [];
    this.emit('telling', (caughtUp) => holds.push(caughtUp));
    await Promise.all(holds);
  }
}
