import { dirname, resolve } from 'node:path';
import picomatch from 'picomatch';
import type { Task, Work } from '../../../core/task/task.ts';
import { UNNAMED, writesOf } from '../../../core/task/writes.ts';
import { listed } from '../../../core/text/format.ts';
import { statOf } from '../../../platform/system/files.ts';
import { expandTilde } from '../../../platform/system/home.ts';
import { isWithin } from '../../sandbox/paths.ts';
import { LISTED_FILES, type WorkspaceContext } from '../workspace.ts';

/** File times are coarser than the clock that tasks are timed by. */
const CLOCK_SLACK_MS = 20;

export interface Attribution extends Pick<Work, 'unattributed' | 'elsewhere'> {
  own: string[];
}

/**
 * Tells which of the files that have changed under `root` are the task's. Alone there, it has changed them all.
 * Beside other tasks, it has changed only those that its calls name.
 */
export async function attribute(context: WorkspaceContext, root: string, changed: string[]): Promise<Attribution> {
  const { task, isBookkeeping, callerEnv } = context;
  const named = writesOf(task)
    .filter((path) => path !== UNNAMED)
    .map((path) => resolve(task.spec.sharedDir ?? root, expandTilde(path)));
  const isScratch = (path: string): boolean => ['/tmp', callerEnv.TMPDIR].includes(dirname(path));
  const elsewhere = named
    .filter((path) => !isWithin(path, root) && !isBookkeeping(path) && !isScratch(path) && hasChanged(path, task))
    .slice(0, LISTED_FILES);

  const theirs = await context.editedByOthers();
  const candidates = changed.filter((path) => !theirs.has(resolve(root, path)));
  if (candidates.length === 0 || !(await context.hasNeighbours(root))) return { own: candidates, elsewhere };
  const isNamed = picomatch(named, { dot: true });
  const own = candidates.filter((path) => isNamed(resolve(root, path)));
  return { own, elsewhere, unattributed: candidates.length - own.length };
}

function hasChanged(path: string, { createdAt }: Task): boolean {
  try {
    const stats = statOf(path);
    return stats?.isFile() === true && stats.ctimeMs >= createdAt - CLOCK_SLACK_MS;
  } catch {
    // The agent may have named a path that nobody can read.
    return false;
  }
}

/** What a reviewer must know beside the changes in the directory. */
export function attributionNotes({ work }: Task): string {
  const notes = [
    work?.unattributed &&
      `Other tasks worked in this directory too. Only these files are known to be this task's: ${listed(work.files, LISTED_FILES) || 'none'}.`,
    work?.elsewhere?.length && `It also changed these files outside its directory: ${work.elsewhere.join(', ')}.`,
  ];
  return notes.flatMap((note) => (note ? `${note}\n` : [])).join('');
}
