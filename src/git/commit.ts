import { randomUUID } from 'node:crypto';
import { cpSync, existsSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import type { Home } from '../system/home.ts';
import { entryAt } from '../system/walk.ts';
import { branchRef, type Git } from './git.ts';
import { PathSet } from './path-set.ts';
import { adminDirOf } from './repository.ts';
import { readStatus, type Status, type StatusEntry } from './status.ts';
import type { Worktree } from './worktree.ts';

const DEPENDENCIES = /(^|\/)(node_modules|\.venv)\//;

export interface Saved {
  commit: string;
  /** Nested repositories and edited submodules, whose contents no commit here can hold. */
  unsaved: string[];
}

/** Commits all the work in a worktree to its branch, and concludes any merge. With nothing to commit, it only looks. */
export async function commitWork(worktree: Worktree, branch: string, message: string): Promise<Saved> {
  worktree.repair(branch);
  const { git } = worktree;
  const status = await readStatus(git, ['--untracked-files=all']);
  if (status.branch !== branch) await returnToBranch(git, status, branch);
  const { work, unsaved } = sortOut(worktree, status.entries);
  if (work.length === 0 && !worktree.isMerging()) return { commit: status.head, unsaved };

  const [committer] = await Promise.all([git.asCommitter(), stage(git, worktree, work)]);
  await committer.run(['commit', '--quiet', '--allow-empty', '--cleanup=whitespace', '--file=-'], message);
  return { commit: await git.run(['rev-parse', 'HEAD']), unsaved };
}

/** The tree that `commitWork` would commit now. It disturbs nothing, so an agent may be at work. */
export async function treeOfWork(worktree: Worktree): Promise<string> {
  const { entries } = await readStatus(worktree.git, ['--untracked-files=all']);
  return treeFromScratchIndex(worktree.home, worktree.git, worktree.admin, (git) =>
    stage(git, worktree, sortOut(worktree, entries).work),
  );
}

/** A tree of the user's own checkout as it is now. Its index, branches and files are left alone. */
export function snapshot(home: Home, checkout: Git): Promise<string> {
  return treeFromScratchIndex(home, checkout, adminDirOf(checkout.cwd), (git) =>
    git.attempt(['add', '--all', '--ignore-errors']),
  );
}

/** The tree of a commit, with these paths as they are in the checkout now. */
export function treeWith(home: Home, checkout: Git, commit: string, paths: string[]): Promise<string> {
  return treeFromScratchIndex(home, checkout, adminDirOf(checkout.cwd), async (git) => {
    await git.run(['read-tree', commit]);
    await updateIndex(
      git,
      paths.filter((path) => !path.endsWith('/')),
    );
  });
}

/** Makes the index say of these paths what the files do. */
export async function updateIndex(git: Git, paths: string[]): Promise<void> {
  await git.run(
    ['update-index', '--add', '--remove', '--replace', '-z', '--stdin'],
    paths.map((path) => `${path}\0`).join(''),
  );
}

async function treeFromScratchIndex(
  home: Home,
  git: Git,
  admin: string,
  fill: (git: Git) => Promise<unknown>,
): Promise<string> {
  const [index, scratch] = [join(admin, 'index'), join(home.trash, randomUUID())];
  // Git trusts an entry only if the index is newer than the file, so the copy keeps its time.
  if (existsSync(index)) cpSync(index, scratch, { preserveTimestamps: true });
  try {
    const withScratch = git.with({ GIT_INDEX_FILE: scratch });
    await fill(withScratch);
    return await withScratch.run(['write-tree']);
  } finally {
    rmSync(scratch, { force: true });
  }
}

function sortOut({ dir, furnishings }: Worktree, entries: StatusEntry[]): { work: StatusEntry[]; unsaved: string[] } {
  const copied = new PathSet(furnishings?.copied ?? []);
  const provided = new PathSet(furnishings?.provided ?? []);
  const isUntouched = (path: string): boolean => (entryAt(join(dir, path))?.changedAt ?? 0) <= (furnishings?.at ?? 0);
  const isFurnishing = ({ path, kind }: StatusEntry): boolean =>
    kind === 'untracked' &&
    (copied.covers(path) || (provided.covers(path) && (DEPENDENCIES.test(path) || isUntouched(path))));
  const isNested = ({ path, dirtySubmodule }: StatusEntry): boolean => dirtySubmodule || path.endsWith('/');
  const own = entries.filter((entry) => !isFurnishing(entry));
  return { work: own.filter((entry) => !isNested(entry)), unsaved: own.filter(isNested).map(({ path }) => path) };
}

async function stage(git: Git, worktree: Worktree, work: StatusEntry[]): Promise<void> {
  await updateIndex(
    git,
    work.filter((entry) => entry.unstaged).map(({ path }) => path),
  );
  const copied = new PathSet(worktree.furnishings?.copied ?? []);
  await unstage(
    git,
    work.map(({ path }) => path).filter((path) => copied.covers(path)),
  );
}

/** Takes files out of the index, and leaves them on disk. */
export async function unstage(git: Git, paths: string[]): Promise<void> {
  if (paths.length > 0)
    await git.run(['update-index', '--force-remove', '-z', '--stdin'], paths.map((path) => `${path}\0`).join(''));
}

/** The agent has left the task's branch. The branch follows it, and any commits that this would drop get a ref. */
async function returnToBranch(git: Git, { head }: Status, branch: string): Promise<void> {
  const ref = branchRef(branch);
  const [tip] = await git.resolve([ref]);
  if (tip && !(await git.isAncestor(tip, head)))
    await git.run(['update-ref', `refs/${branch}/left-${tip.slice(0, 10)}`, tip]);
  await git.run(['update-ref', ref, head]);
  await git.run(['symbolic-ref', 'HEAD', ref]);
}
