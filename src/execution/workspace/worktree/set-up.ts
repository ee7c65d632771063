import type { CheckResult } from '../../../core/task/checks.ts';
import { listed } from '../../../core/text/format.ts';
import { PathSet, readable } from '../../../platform/git/paths.ts';
import { listCopies } from '../../../platform/secrets/copied.ts';
import type { Checker, WorkspaceContext } from '../workspace.ts';
import { copyIn, leaveOnlyArtifacts, recordArtifacts, renewArtifacts } from './artifacts.ts';
import { dropUntracked } from './keep.ts';
import { bringBack, setAsidePaths } from './set-aside.ts';
import { restore } from './switch.ts';
import type { Worktree } from './worktree.ts';

/**
 * Makes a worktree hold the commit, what `copy` and `setup` provide, and nothing else. Returns the set-up's result
 * if that failed. `step` keeps the job's several worktrees apart; `isNew` says that this one holds only the commit.
 */
export async function setUp(
  context: WorkspaceContext,
  step: string,
  worktree: Worktree,
  commit: string,
  isNew: boolean,
): Promise<CheckResult | null> {
  const { gate } = context.task;
  const copied = await context.once(`${step}-copy`, async () => {
    if (!isNew || worktree.record.artifacts) {
      const untracked = await restore(worktree, commit, 'before the checks or the set-up');
      if (!(await leaveOnlyArtifacts(worktree, gate, untracked))) return null;
    }
    const checkout = worktree.repository.in(worktree.source.checkout);
    return copyIn(worktree, await listCopies(worktree.home, checkout, gate.copy));
  });
  if (copied === null) return null;
  if (gate.setup !== null) {
    const result = await context.runSetup(`${step}-setup`, worktree.dir);
    if (result.status !== 'passed') return result;
  }
  await context.once(`${step}-artifacts`, async () => {
    const hasRun = gate.setup !== null || copied.length > 0;
    const provided = hasRun ? await restore(worktree, commit, 'after the set-up', 'tracked files') : [];
    await recordArtifacts(worktree, gate, copied, provided);
  });
  return null;
}

/** Takes away all that checks or a failed set-up have left. */
export async function cleanUp(worktree: Worktree, commit: string, when: string): Promise<void> {
  await renewArtifacts(worktree);
  const provided = new PathSet(worktree.record.artifacts?.provided ?? []);
  const untracked = await restore(worktree, commit, when);
  await dropUntracked(
    worktree,
    untracked.filter((path) => !provided.covers(path)),
  );
}

/** Runs checks on a commit and nothing but it, and leaves the worktree as it was. */
export async function checkCommit(
  context: WorkspaceContext,
  worktree: Worktree,
  commit: string,
  checker: Checker,
): Promise<CheckResult[]> {
  const check = async (): Promise<CheckResult[]> => {
    const setupFailure = await setUp(context, 'verify', worktree, commit, false);
    // It worked before the agent began, so this failure is the work's.
    if (setupFailure)
      return [{ ...setupFailure, status: setupFailure.status === 'cannot_run' ? 'failed' : setupFailure.status }];
    const undoEdits = async (): Promise<void> =>
      void (await restore(worktree, commit, 'after a check', 'tracked files'));
    const results = await checker(worktree.dir, undoEdits);
    const hidden = setAsidePaths(worktree).map(readable);
    const hint = `\n[Checks see only the commit and what setup and copy provide. They did not see: ${listed(hidden, 10)}]`;
    return results.map((result) =>
      result.status === 'passed' || hidden.length === 0 ? result : { ...result, output: result.output + hint },
    );
  };
  try {
    return await context.once('results', check);
  } finally {
    await context.once('clean', () => cleanUp(worktree, commit, 'after the checks'));
    await bringBack(worktree);
  }
}
