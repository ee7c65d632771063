import { EventEmitter } from 'node:events';
import type { Task } from '../core/task/task.ts';

/** What the files show, and no decision of the core reports. */
export const bulletin = new EventEmitter<{
  dispatched: [task: Task, prompt: string];
  delivered: [notices: number[]];
}>();
