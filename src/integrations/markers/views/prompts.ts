import { join } from 'node:path';
import { attemptId } from '../../../core/ids.ts';
import { type Attempt, latestAttempt, type Task, workersOf } from '../../../core/task/task.ts';
import type { Layout } from '../../../platform/config/marker-layout.ts';
import { readIfPresent } from '../../../platform/system/files.ts';
import { moveInto, publish } from '../disk.ts';
import { nameOf } from '../names.ts';

/** A later prompt may hold only what is new, so under a bare id it does not replace the first. */
export function promptFile({ prompts }: Layout, task: Task, attempt: Attempt): string {
  const name = nameOf(task, { ...attempt, marker: undefined });
  const isFirst = attempt === workersOf(task)[0];
  return join(prompts, `${name === task.id && !isFirst ? attemptId(task.id, attempt.number) : name}.md`);
}

/** `task` is as it was dispatched. */
export function showPrompt(layout: Layout, task: Task, prompt: string): void {
  const file = promptFile(layout, task, latestAttempt(task));
  const before = readIfPresent(file)?.replaceAll('\r\n', '\n').trim();
  // An orchestrator may have written its own text there.
  if (before && !prompt.includes(before)) moveInto(join(layout.prompts, 'archive'), file);
  publish(file, `${prompt.trimEnd()}\n`);
}
