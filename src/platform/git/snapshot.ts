import { join } from 'node:path';
import type { Home } from '../system/home.ts';
import type { Git } from './git.ts';
import { updateIndex, withIndexCopy } from './index-file.ts';
import type { RawPath } from './paths.ts';
import { adminDirOf } from './repository.ts';

/** A tree of the user's own checkout as it is now. Its index, branches and files are left alone. */
export function snapshotOfCheckout(home: Home, checkout: Git): Promise<string> {
  return treeOfCheckout(home, checkout, (git) => git.attempt(['add', '--all', '--ignore-errors']));
}

/** The tree of a commit, with these paths as they are in the checkout now. */
export function treeWith(home: Home, checkout: Git, commit: string, paths: RawPath[]): Promise<string> {
  return treeOfCheckout(home, checkout, async (git) => {
    await git.run(['read-tree', commit]);
    await updateIndex(git, paths);
  });
}

function treeOfCheckout(home: Home, checkout: Git, fill: (git: Git) => Promise<unknown>): Promise<string> {
  return withIndexCopy(home, join(adminDirOf(checkout.cwd), 'index'), async (copy) => {
    const git = checkout.with({ GIT_INDEX_FILE: copy });
    await fill(git);
    return git.run(['write-tree']);
  });
}
