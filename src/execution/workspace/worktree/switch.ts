import { renameSync } from 'node:fs';
import { join } from 'node:path';
import { listed } from '../../../core/text/format.ts';
import { changesBetween, listChanges } from '../../../platform/git/changes.ts';
import type { Git } from '../../../platform/git/git.ts';
import { withIndexCopy } from '../../../platform/git/index-file.ts';
import type { Conflict } from '../../../platform/git/merge.ts';
import {
  asRecords,
  obstacleTo,
  prefixesOf,
  type RawPath,
  readable,
  withoutSlash,
} from '../../../platform/git/paths.ts';
import { type Capture, withCapture } from './capture.ts';
import { markUnmerged, openConflicts } from './conflicts.ts';
import { foldCase } from './index-entries.ts';
import { dropUntracked, keepFolder, keepUnsaved } from './keep.ts';
import { type Extent, untrackedPaths } from './snapshot.ts';
import { isIndexAsGiven } from './staged.ts';
import { updateSubmodules } from './submodules.ts';
import type { Worktree } from './worktree.ts';

/** Brings files, index and HEAD to a commit. What the capture holds beyond that commit must have been kept. */
export async function switchTo(worktree: Worktree, capture: Capture, commit: string): Promise<void> {
  const { snapshot } = capture;
  if (isAt(worktree, capture, commit)) return;
  const git = worktree.git.with({ GIT_INDEX_FILE: snapshot.index });
  const checkUntouched = (): void => {
    if (capture.isOutdated()) throw new Error(`someone is using git in ${worktree.dir} just now`);
  };
  checkUntouched();
  worktree.update({ head: commit, merging: [], isSwitching: true });
  if (snapshot.stale.length > 0)
    await git.run(['checkout-index', '--force', '-z', '--stdin'], asRecords(snapshot.stale));
  if (commit !== capture.commit) await updateFiles(worktree, git, capture.commit, commit);
  renameSync(snapshot.index, worktree.index);
  checkUntouched();
  worktree.gitDir.reset(commit, worktree.index);
  await markUnmerged(worktree);
  if (commit !== capture.commit) await updateSubmodules(worktree);
  worktree.update({ isSwitching: false });
}

function isAt(worktree: Worktree, { state, snapshot, commit: found }: Capture, commit: string): boolean {
  const { head, isSwitching } = worktree.record;
  const isAtRest = state.isOnBranch && state.head === commit && !state.operation && !isSwitching;
  const isClean = snapshot.tree === null && snapshot.stale.length === 0;
  return isAtRest && isClean && found === commit && head === commit && isIndexAsGiven(worktree);
}

/** Git refuses if a file that it must change has been edited since the snapshot. */
async function updateFiles(worktree: Worktree, git: Git, from: string, to: string): Promise<void> {
  const changes = await changesBetween(git, from, to);
  const leaving = new Set(
    changes.filter(({ isDeleted }) => isDeleted).flatMap(({ path }) => prefixesOf(foldCase(path))),
  );
  const obstacles = changes
    .filter(({ isNew, isSubmodule }) => isNew && !isSubmodule)
    .flatMap(({ path }) => obstacleTo(worktree.dir, path) ?? [])
    .filter((path) => !leaving.has(foldCase(withoutSlash(path))));
  await dropUntracked(worktree, [...new Set(obstacles)]);
  await git.run(['update-index', '-q', '--ignore-submodules', '--refresh']);
  await git.run(['read-tree', '-m', '-u', to]);
}

/**
 * Takes a worktree back to a commit, or on to one. Whatever it holds beyond that is kept under a ref. `when` tells
 * when that must have appeared. Returns what is still untracked.
 */
export function restore(worktree: Worktree, commit: string, when: string, extent?: Extent): Promise<RawPath[]> {
  return withCapture(worktree, { message: `What was found ${when}`, extent }, async (capture) => {
    await keepAllFound(worktree, capture, commit, when);
    await switchTo(worktree, capture, commit);
    const { untracked, nested, tree } = capture.snapshot;
    return tree === null && nested.length === 0 && commit === capture.commit ? untracked : untrackedPaths(worktree.git);
  });
}

/** Keeps all of a capture that neither `saved` nor the recorded head holds. */
export async function keepAllFound(worktree: Worktree, capture: Capture, saved: string, when: string): Promise<void> {
  const { state, head, commit } = capture;
  const { record, repository, owner } = worktree;
  if (!owner) return;
  for (const path of capture.snapshot.nested.map((each) => readable(withoutSlash(each))))
    await keepFolder(worktree, join(worktree.dir, path), `the repository ${path}`);
  const found = new Map<string, string>();
  // A switch that was cut short leaves the files of the recorded head on top of the old one.
  const changes = commit === record.head ? [] : await listChanges(repository, [record.head, commit]);
  const paths = changes.map(({ path }) => path);
  if (paths.length > 0) found.set(commit, `changes found ${when} (${listed(paths, 3)})`);
  for (const tip of [head, state.branchTip ?? head]) if (!found.has(tip)) found.set(tip, `commits found ${when}`);
  for (const [tip, what] of state.elsewhere) if (!found.has(tip)) found.set(tip, what);
  await keepUnsaved(worktree, found, [saved, record.head, ...state.fetched]);
}

/** Leaves a conflict in a clean worktree as `git merge` would, for the agent to resolve. */
export function startMerge(worktree: Worktree, { tree, parents, stages }: Conflict, message: string): Promise<void> {
  const { gitDir, home, record } = worktree;
  return withIndexCopy(home, worktree.index, async (index) => {
    const git = worktree.git.with({ GIT_INDEX_FILE: index });
    const merging = parents.slice(1);
    worktree.update({ isSwitching: true });
    await updateFiles(worktree, git, record.head, tree);
    await openConflicts(worktree, stages);
    gitDir.reset(record.head, index);
    await markUnmerged(worktree);
    if (merging.length > 0) gitDir.write('MERGE_HEAD', merging.join('\n'));
    gitDir.write('MERGE_MSG', message);
    worktree.update({ merging, isSwitching: false });
  });
}
