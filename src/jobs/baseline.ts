import { join } from 'node:path';
import type { Check, CheckResult } from '../core/task/task.ts';
import { digest, readJson, writeJson } from '../system/files.ts';
import { exclusively } from '../system/locks.ts';
import { runCheck } from './command.ts';
import { furnish } from './furnish.ts';
import type { Scope } from './scope.ts';

interface Baseline {
  fails: boolean;
  at: number;
}

/** Marks the failures that are not the work's, because the repository's own check fails on the base too. */
export async function compareWithBase(
  scope: Scope,
  checks: Check[],
  results: CheckResult[],
  base: string,
): Promise<CheckResult[]> {
  const checkOf = (result: CheckResult): Check | undefined =>
    hasFailed(result) ? checks.find(({ run }) => run === result.run) : undefined;
  // While a goal fails, the agent has work to do whatever the base is like, and that work may mend the rest.
  if (scope.abort.aborted || results.some((result) => checkOf(result)?.goal)) return results;
  const compared: CheckResult[] = [];
  for (const [index, result] of results.entries()) {
    const check = checkOf(result);
    const failsOnBase =
      check && (await scope.once(`base-${index}`, () => failsOn(scope, `base-${index}`, check, base)));
    compared.push(failsOnBase ? { ...result, status: 'fails_on_base' } : result);
  }
  return compared;
}

function hasFailed({ status }: CheckResult): boolean {
  return status === 'failed' || status === 'timed_out';
}

/** Runs once for each commit, however many tasks ask. After a retry it runs again: the cause may have been outside. */
function failsOn(scope: Scope, step: string, check: Check, commit: string): Promise<boolean> {
  const { gate, spec, retriedAt } = scope.task;
  const key = digest(JSON.stringify([spec.gitDir, commit, gate.setup, gate.copy, check.run]));
  const file = join(scope.resources.home.cache, `base-${key.slice(0, 32)}.json`);
  return exclusively(file, async () => {
    const known = readJson<Baseline>(file);
    // A run that an earlier daemon began must be seen to its end, or its processes and its worktree would stay.
    const worktree = scope.worktree(`${scope.id}+${step}`);
    if (known && known.at > retriedAt && !worktree.exists()) return known.fails;
    try {
      await scope.once(`${step}-worktree`, () => worktree.create(['--detach', commit]));
      const setupFailure = await furnish(scope, step, worktree, commit, true);
      const fails =
        !setupFailure &&
        hasFailed(
          await runCheck(scope, `${step}-check`, { ...check, name: `${check.name} on the base` }, worktree.dir),
        );
      if (!scope.abort.aborted) writeJson(file, { fails, at: scope.resources.store.now() } satisfies Baseline);
      return fails;
    } finally {
      await worktree.remove();
    }
  });
}
