import type { CheckResult } from '../core/task/task.ts';
import { copyIn, strip, takeStock } from '../git/furnishings.ts';
import type { Worktree } from '../git/worktree.ts';
import { runCommand } from './command.ts';
import type { Scope } from './scope.ts';

/**
 * Makes a worktree hold its commit, what `copy` and `setup` provide, and nothing else. Returns the set-up's result
 * if that failed. `step` keeps the job's several worktrees apart; `isNew` says that this one holds nothing yet.
 */
export async function furnish(
  scope: Scope,
  step: string,
  worktree: Worktree,
  commit: string,
  isNew: boolean,
): Promise<CheckResult | null> {
  const { gate, spec } = scope.task;
  const copied = await scope.once(`${step}-copy`, async () =>
    isNew && gate.copy.length === 0
      ? []
      : (await strip(worktree, gate, commit))
        ? copyIn(worktree, spec.checkout, gate.copy)
        : null,
  );
  if (copied === null) return null;
  if (gate.setup !== null) {
    const setup = { name: 'setup', run: gate.setup, sealed: gate.sealedSetup, timeout: gate.setupTimeout };
    const result = await runCommand(scope, `${step}-setup`, setup, worktree.dir);
    if (result.status !== 'passed') return result;
  }
  await scope.once(`${step}-stock`, () => takeStock(worktree, gate, commit, copied));
  return null;
}
