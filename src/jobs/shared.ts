import { relative } from 'node:path';
import type { ResultOf } from '../core/jobs.ts';
import { bookkeepingTest } from '../files/layout.ts';
import { protectedAmong } from '../gate/inspect.ts';
import { snapshot } from '../git/commit.ts';
import { Git, gitEnvironment } from '../git/git.ts';
import { fileWatershed } from '../system/file-clock.ts';
import { walk } from '../system/walk.ts';
import type { Scope } from './scope.ts';

export const LISTED_FILES = 50;

/** Git in the user's own checkout. */
export function sharedGit({ task, resources, callerEnv }: Scope): Git {
  return new Git(task.spec.checkout, gitEnvironment(resources.home, callerEnv));
}

/** A task that works in place needs no set-up. heeler only notes how things stand, to tell later what changed. */
export async function prepareInPlace(scope: Scope): Promise<ResultOf<'prepared'>> {
  const { task, resources } = scope;
  const note = async (): Promise<string> =>
    task.spec.gitDir === null
      ? String(await fileWatershed(resources.home))
      : snapshot(resources.home, sharedGit(scope));
  const origin = task.origin ?? { base: await note(), tip: null, conflicts: [], hasNewConflicts: false };
  return { kind: 'prepared', worktree: null, origin, setupFailure: null };
}

/** Outside git, a file's time is all that there is to go by. A deletion shows as a change to its directory. */
export async function surveyOutsideGit(
  { task, resources, config }: Scope,
  inspecting: boolean,
): Promise<ResultOf<'saved'>> {
  const dir = task.spec.sharedDir as string;
  const changed = { files: [] as string[], directories: [] as string[] };
  const isBookkeeping = bookkeepingTest(resources.home, config);
  let newest = 0;
  for await (const { path, isDirectory, changedAt } of walk(dir, /^node_modules$/)) {
    if (changedAt <= Number(task.origin?.base) || isBookkeeping(path)) continue;
    newest = Math.max(newest, changedAt);
    changed[isDirectory ? 'directories' : 'files'].push(relative(dir, path) || '.');
  }
  const files = changed.files.length > 0 ? changed.files : changed.directories;
  const work = {
    commit: null,
    snapshot: String(newest),
    files: files.slice(0, LISTED_FILES),
    fileCount: files.length,
    unsaved: [],
  };
  const inspection = { protected: protectedAmong(changed.files, task.gate.protect), conflicted: [], weakened: [] };
  return { kind: 'saved', work, inspection: inspecting ? inspection : null };
}
