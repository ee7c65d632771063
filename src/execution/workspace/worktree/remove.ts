import { mkdirSync, renameSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { messageOf } from '../../../core/errors.ts';
import { oneLine } from '../../../core/text/format.ts';
import { branchRef } from '../../../platform/git/git.ts';
import { onDisk } from '../../../platform/git/paths.ts';
import { statOf } from '../../../platform/system/files.ts';
import { PRIVATE_DIRECTORY } from '../../../platform/system/home.ts';
import { allToTheEnd } from '../../../platform/system/promises.ts';
import { discard } from '../../../platform/system/trash.ts';
import { withCapture } from './capture.ts';
import { keepCommit, keepFolder, nameUntracked } from './keep.ts';
import { putIntoPool } from './pool.ts';
import { bringBack } from './set-aside.ts';
import { untrackedPaths } from './snapshot.ts';
import { unsavedSubmodules } from './submodules.ts';
import { keepAllFound } from './switch.ts';
import type { Worktree } from './worktree.ts';

/**
 * The only way in which a worktree is deleted. A task's is first searched for whatever is not saved. If that cannot
 * be done, the whole folder is kept. With `intoPool`, what the next task may have of it stays.
 */
export async function removeWorktree(worktree: Worktree, { intoPool = false } = {}): Promise<void> {
  const closing = worktree.movedAside('closing');
  // An earlier removal may have been cut short.
  await close(closing);
  if (statOf(worktree.dir)) {
    // Once it has moved, nobody can add to it between the search and the deletion.
    mkdirSync(worktree.sideDir, PRIVATE_DIRECTORY);
    renameSync(worktree.dir, closing.dir);
    await close(closing, intoPool);
  }
  discard(worktree.home, worktree.sideDir);
  worktree.forgetRecord();
}

async function close(worktree: Worktree, intoPool = false): Promise<void> {
  if (!statOf(worktree.dir)) return;
  try {
    if (worktree.owner) await keepWhatIsUnsaved(worktree);
  } catch (error) {
    const why = oneLine(messageOf(error).replaceAll(worktree.dir, 'it'), 200);
    return keepFolder(worktree, worktree.dir, `the whole worktree, which could not be searched (${why})`);
  }
  // These may hold secrets, so they do not wait in the trash.
  for (const path of (worktree.exists() && worktree.record.artifacts?.copied) || [])
    if (statOf(onDisk(worktree.dir, path))?.isFile()) rmSync(onDisk(worktree.dir, path));
  // A worktree that cannot be cleaned is simply not kept.
  if (intoPool) await putIntoPool(worktree).catch(() => {});
  discard(worktree.home, worktree.dir);
}

async function keepWhatIsUnsaved(worktree: Worktree): Promise<void> {
  const { record, repository } = worktree;
  if (record.mergeRef) await repository.run(['update-ref', '-d', record.mergeRef]);
  await bringBack(worktree);
  await allToTheEnd([keepHead(worktree), keepFiles(worktree)]);
}

function keepFiles(worktree: Worktree): Promise<void> {
  const { head } = worktree.record;
  return withCapture(worktree, { message: 'What was found in the worktree' }, async (capture) => {
    const { untracked, tree, index } = capture.snapshot;
    await keepAllFound(worktree, capture, head, 'in the worktree at its removal');
    for (const path of await unsavedSubmodules(worktree))
      if (statOf(join(worktree.dir, path)))
        await keepFolder(worktree, join(worktree.dir, path), `the submodule ${path}`);
    const git = worktree.git.with({ GIT_INDEX_FILE: index });
    await nameUntracked(worktree, tree === null ? untracked : await untrackedPaths(git));
  });
}

/** Someone may have deleted the task's branch, or a failure may have kept the last commit from reaching it. */
async function keepHead(worktree: Worktree): Promise<void> {
  const { record, repository, owner } = worktree;
  const [tip] = await repository.resolve([branchRef(`${owner?.branch}`)]);
  if (tip === record.head) return;
  const holder = await repository.run(['for-each-ref', '--count=1', `--contains=${record.head}`]);
  if (!holder) await keepCommit(worktree, record.head, 'work that no branch holds');
}
