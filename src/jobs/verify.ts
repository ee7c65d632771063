import { branchOf } from '../core/ids.ts';
import type { ResultOf } from '../core/jobs.ts';
import type { Check, CheckResult } from '../core/task/task.ts';
import { listed } from '../core/text/format.ts';
import { cleanUp } from '../git/furnishings.ts';
import { resetTo } from '../git/merge.ts';
import { bringBack, setAsidePaths } from '../git/set-aside.ts';
import type { Worktree } from '../git/worktree.ts';
import { compareWithBase } from './baseline.ts';
import { runCheck } from './command.ts';
import { furnish } from './furnish.ts';
import type { Scope } from './scope.ts';

/** Runs the task's checks where its work is. */
export async function verifyTask(scope: Scope, commit: string | null, checks: Check[]): Promise<ResultOf<'verified'>> {
  const { task } = scope;
  if (commit === null)
    return { kind: 'verified', results: await runAll(scope, checks, task.spec.sharedDir as string, false) };
  const worktree = scope.worktree();
  // The agent may have removed it after committing, or it may have gone when the task was done.
  await scope.once('worktree', async () => (worktree.exists() ? undefined : worktree.create([branchOf(task.id)])));
  const results = await verifyCommit(scope, worktree, commit, checks, false);
  return { kind: 'verified', results: await compareWithBase(scope, checks, results, task.origin?.base as string) };
}

/** Runs checks on a commit and nothing but it, and leaves the worktree as it was. */
export function verifyCommit(
  scope: Scope,
  worktree: Worktree,
  commit: string,
  checks: Check[],
  failFast: boolean,
): Promise<CheckResult[]> {
  const verify = async (): Promise<CheckResult[]> => {
    const setupFailure = await furnish(scope, 'verify', worktree, commit, false);
    // It worked before the agent began, so this failure is the work's.
    if (setupFailure)
      return [{ ...setupFailure, status: setupFailure.status === 'cannot_run' ? 'failed' : setupFailure.status }];
    const results = await runAll(scope, checks, worktree.dir, failFast, () => resetTo(worktree.git, commit));
    const hidden = setAsidePaths(worktree);
    const hint = `\n[Checks see only the commit and what setup and copy provide. They did not see: ${listed(hidden, 10)}]`;
    return results.map((result) =>
      result.status === 'passed' || hidden.length === 0 ? result : { ...result, output: result.output + hint },
    );
  };
  return scope.once('results', verify).finally(async () => {
    await scope.once('clean', async () => {
      worktree.repair(null);
      await cleanUp(worktree, commit);
    });
    bringBack(worktree);
  });
}

/** `between` undoes what one check did to the files that the next one judges. */
async function runAll(
  scope: Scope,
  checks: Check[],
  cwd: string,
  failFast: boolean,
  between?: () => Promise<void>,
): Promise<CheckResult[]> {
  const results: CheckResult[] = [];
  for (const [index, check] of checks.entries()) {
    if (index > 0 && between) await scope.once(`before-check-${index}`, between);
    const result = await runCheck(scope, `check-${index}`, check, cwd);
    results.push(result);
    if (scope.abort.aborted || (failFast && result.status !== 'passed')) break;
  }
  return results;
}
