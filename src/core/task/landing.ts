import { stateOf } from './phase.ts';
import type { Task } from './task.ts';

export const LANDINGS = ['merged', 'pull_request', 'unmerged'] as const;
export type Landing = (typeof LANDINGS)[number];

/** Where the work of a task that is done has gone. Null if it has nothing to merge. */
export function landingOf(task: Task): Landing | null {
  const { merged, work, spec, parents } = task;
  const hasChanges = (work?.fileCount ?? 0) > 0;
  // Its merge also lands the work that it started from.
  if (merged && (hasChanges || parents.length > 0)) return 'url' in merged ? 'pull_request' : 'merged';
  return stateOf(task) === 'done' && hasChanges && spec.sharedDir === null && !spec.readOnly ? 'unmerged' : null;
}
