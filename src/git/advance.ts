import type { ResultOf } from '../core/jobs.ts';
import { listed, oneLine } from '../core/text/format.ts';
import type { Home } from '../system/home.ts';
import { listChanges, pathsOf } from './changes.ts';
import { treeWith, updateIndex } from './commit.ts';
import { branchRef, type Git } from './git.ts';
import { PathSet } from './path-set.ts';
import { whereCheckedOut } from './repository.ts';
import { readStatus } from './status.ts';

type Outcome = ResultOf<'advanced' | 'moved' | 'blocked'>;

/** Moves a branch from one commit to a later one, unless it has moved, and never over a person's edits. */
export async function advance(home: Home, repository: Git, branch: string, from: string, to: string): Promise<Outcome> {
  const ref = branchRef(branch);
  const [standing, checkedOut] = await Promise.all([
    standingOf(repository, ref, from, to),
    whereCheckedOut(repository, ref),
  ]);
  if (standing) return standing;
  if (checkedOut?.rebasing)
    return { kind: 'blocked', why: `${branch} is being rebased in ${checkedOut.dir}. Finish or abort the rebase.` };

  const checkout = checkedOut && repository.in(checkedOut.dir);
  const inTheWay = checkout ? await editsInTheWay(home, checkout, from, to) : [];
  if (inTheWay.length > 0) {
    return {
      kind: 'blocked',
      why: `it would overwrite uncommitted changes in ${checkout?.cwd} to ${listed(inTheWay)}. Commit or stash them.`,
    };
  }
  const { exit, stderr } = await (checkout
    ? checkout
        .with({ GIT_REFLOG_ACTION: 'heeler merge' })
        .attempt(['merge', '--quiet', '--ff-only', '--commit', '--no-squash', '--no-overwrite-ignore', to])
    : repository.attempt(['update-ref', '-m', 'heeler merge', ref, to, from]));
  if (exit === 0) return { kind: 'advanced' };
  return (
    (await standingOf(repository, ref, from, to)) ?? { kind: 'blocked', why: `git refuses: ${oneLine(stderr, 400)}` }
  );
}

/** Null while the branch is still at `from`. A crash may have come after the branch was advanced. */
async function standingOf(repository: Git, ref: string, from: string, to: string): Promise<Outcome | null> {
  const [tip] = await repository.resolve([ref]);
  if (tip === from && from !== to) return null;
  return { kind: tip && (await repository.isAncestor(to, tip)) ? 'advanced' : 'moved' };
}

/** Git would refuse too, but only after taking the user's index lock, and this is asked every second. */
async function editsInTheWay(home: Home, checkout: Git, from: string, to: string): Promise<string[]> {
  const { entries } = await readStatus(checkout, ['--untracked-files=all']);
  if (entries.length === 0) return [];
  const changed = new PathSet(pathsOf(await listChanges(checkout, [from, to])));
  const touched = entries.filter(({ path }) => changed.covers(path));
  if (touched.length === 0) return [];

  // A file that is already as the merge would leave it is what an interrupted merge leaves, and nothing to lose.
  const paths = touched.map(({ path }) => path);
  const differing = new Set(pathsOf(await listChanges(checkout, [await treeWith(home, checkout, to, paths), to])));
  const inTheWay = touched.filter(
    ({ path, staged, unstaged }) => differing.has(path) || (staged && unstaged) || path.endsWith('/'),
  );
  if (inTheWay.length === 0) await updateIndex(checkout, paths).catch(() => {});
  return inTheWay.map(({ path }) => path);
}
