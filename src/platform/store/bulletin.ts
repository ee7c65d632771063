import { EventEmitter } from 'node:events';
import type { Task } from '../../core/task/task.ts';

/** For the views of the database: what no decision of the core reports. */
export class Bulletin extends EventEmitter<{
  dispatched: [task: Task, prompt: () => string];
  delivered: [notices: number[]];
  /** Someone is about to be told of an ending. A view that is behind holds that up until it has caught up. */
  telling: [holdUntil: (caughtUp: Promise<unknown>) => void];
}> {
  /** Whoever is told of an ending may look at its files at once. */
  async untilViewsAreCurrent(): Promise<void> {
    const holds: Promise<unknown>[] = [];
    this.emit('telling', (caughtUp) => holds.push(caughtUp));
    await Promise.all(holds);
  }
}
