import { join } from 'node:path';
import type { Check, CheckResult } from '../../core/task/checks.ts';
import { digest, readJson, writeJson } from '../../platform/system/files.ts';
import { exclusively } from '../../platform/system/locks.ts';
import { scratchWorktree, withScratchWorktree } from '../workspace/worktree/open.ts';
import { setUp } from '../workspace/worktree/set-up.ts';
import { runCheck } from './command.ts';
import type { JobContext } from './context.ts';
import { workspaceContextOf } from './workspace.ts';

interface Baseline {
  fails: boolean;
  /** Its sandbox refused it something. */
  isRefused?: boolean;
  at: number;
}

/** Marks the failures that are not the work's, because the repository's own check fails on the base too. */
export async function compareWithBase(
  context: JobContext,
  checks: Check[],
  results: CheckResult[],
  base: string,
): Promise<CheckResult[]> {
  if (context.abort.aborted) return results;
  const checkOf = (result: CheckResult): Check | undefined =>
    hasFailed(result) ? checks.find(({ run }) => run === result.run) : undefined;
  // While a goal fails, the agent has work to do whatever the base is like, and that work may fix the rest.
  const isGoalOpen = results.some((result) => checkOf(result)?.goal);
  const compared: CheckResult[] = [];
  for (const [index, result] of results.entries()) {
    const check = checkOf(result);
    const isWorthAsking = check && (!isGoalOpen || wasRefused(result));
    const step = `base-${index}`;
    const onBase = isWorthAsking
      ? await context.once(`${step}-result`, () => baselineOf(context, step, check, base))
      : null;
    // No work can get past the sandbox, so that holds for a goal too.
    if (onBase?.isRefused && wasRefused(result)) compared.push({ ...result, status: 'cannot_run' });
    else compared.push(onBase?.fails && !isGoalOpen ? { ...result, status: 'fails_on_base' } : result);
  }
  return compared;
}

function hasFailed({ status }: CheckResult): boolean {
  return status === 'failed' || status === 'timed_out';
}

function wasRefused({ refusals = [] }: CheckResult): boolean {
  return refusals.length > 0;
}

/** Runs once for each commit, however many tasks ask. After a retry it runs again: the cause may have been outside. */
function baselineOf(context: JobContext, step: string, check: Check, commit: string): Promise<Baseline> {
  const { gate, spec, retriedAt } = context.task;
  const { confine, writable } = context.config;
  const key = digest(JSON.stringify([spec.gitDir, commit, gate.setup, gate.copy, check.run, confine, writable]));
  const file = join(context.resources.home.cache, `base-${key.slice(0, 32)}.json`);
  const workspace = workspaceContextOf(context);
  return exclusively(file, async () => {
    const known = readJson<Baseline>(file);
    // A run that an earlier daemon began must be seen to its end, or its processes and its worktree would stay.
    const isUnderWay = scratchWorktree(workspace, `${context.id}+${step}`).exists();
    if (known && known.at > retriedAt && !isUnderWay) return known;
    const result = await withScratchWorktree(
      workspace,
      step,
      async () => commit,
      async (worktree) => {
        if (await setUp(workspace, step, worktree, commit, true)) return null;
        const onBase = { ...check, name: `${check.name} on the base` };
        return runCheck(context, `${step}-check`, onBase, worktree.dir);
      },
    );
    const fails = result !== null && hasFailed(result);
    const baseline: Baseline = { fails, isRefused: fails && wasRefused(result), at: context.resources.clock.now() };
    if (!context.abort.aborted) writeJson(file, baseline);
    return baseline;
  });
}
