import { join } from 'node:path';
import { required } from '../../core/errors.ts';
import type { Run, Trial, TrialResult } from '../../core/gate/trial.ts';
import type { ResultOf } from '../../core/jobs.ts';
import type { Lease } from '../../core/pool/state.ts';
import { keyOf } from '../../core/task/checks.ts';
import { digest, readJson, writeJson } from '../../platform/system/files.ts';
import { exclusively } from '../../platform/system/locks.ts';
import { lostTests } from '../gate/reports/read.ts';
import { checkCommit } from '../workspace/worktree/check.ts';
import { withLeasedWorktree } from '../workspace/worktree/open.ts';
import { pooledBytes } from '../workspace/worktree/pool.ts';
import { checkerOf } from './checker.ts';
import type { JobContext } from './context.ts';
import { hasCounted, rememberCounts, rememberedCount } from './counts.ts';
import { workspaceContextOf, workspaceOf } from './workspace.ts';

/** Makes one trial: in the leased workspace or, with no lease, in the task's own. It judges nothing. */
export async function verify(context: JobContext, trial: Trial, lease: Lease | null): Promise<ResultOf<'verified'>> {
  const { home } = context.resources;
  const { setupFailure, runs } = await makeTrial(context, trial, lease);
  if (trial.commit) await rememberCounts(context, trial.commit, runs);
  for (const run of runs) if (run.tests?.ran === undefined && hasCounted(context, run)) run.lacksUsualCount = true;
  for (const { tests } of runs)
    if (tests && trial.compareWith) tests.lost = lostTests(home, tests.names, trial.compareWith);
  return { kind: 'verified', setupFailure, runs, pooledBytes: pooledBytes(home, lease) };
}

async function makeTrial(context: JobContext, trial: Trial, lease: Lease | null): Promise<TrialResult> {
  if (!lease) return workspaceOf(context).check(checkerOf(context, trial));
  const [{ side, commit, isOptional, reuse }, subject] = [trial, trial.checks.at(-1)];
  if (side === 'count' && commit && subject) {
    const run = await context.once('remembered', async () => (await rememberedCount(context, commit, subject)) ?? null);
    if (run || isOptional) return { setupFailure: null, runs: run ? [run] : [] };
  }
  return reuse ? reuseOrTry(context, trial, reuse, lease) : tryOnLease(context, trial, lease);
}

export function tryOnLease(context: JobContext, trial: Trial, lease: Pick<Lease, 'name'>): Promise<TrialResult> {
  const { task } = context;
  // Who works in place has been told that heeler runs no set-up.
  const gate = task.spec.sharedDir === null ? task.gate : { ...task.gate, setup: null };
  const workspace = { ...workspaceContextOf(context), task: { ...task, gate } };
  const commit = required(trial.commit, 'the commit of a trial');
  const state = trial.needsFreshSetup ? 'stale' : 'new';
  return withLeasedWorktree(
    workspace,
    lease,
    async () => commit,
    (worktree) => checkCommit(workspace, worktree, commit, state, checkerOf(context, trial)),
  );
}

/** One run at a time is made for each commit and check, and all the tasks that it is new enough for share it. */
function reuseOrTry(
  context: JobContext,
  trial: Trial,
  after: NonNullable<Trial['reuse']>,
  lease: Lease,
): Promise<TrialResult> {
  const { confine, writable } = context.config;
  const key = JSON.stringify([lease.place, lease.recipe, trial.commit, trial.checks.map(keyOf), confine, writable]);
  const file = join(context.resources.home.cache, `trial-${digest(key).slice(0, 32)}.json`);
  return exclusively(file, async () => {
    // A step, because a run that an earlier daemon began must be seen to its end.
    const reused = await context.once('reused', async () => {
      const run = readJson<Run>(file);
      return run && run.at > (run.status === 'passed' ? after.passedAfter : after.failedAfter) ? run : null;
    });
    if (reused) return { setupFailure: null, runs: [reused] };
    const result = await tryOnLease(context, trial, lease);
    const run = result.runs.at(-1);
    if (run && !run.hasCollided && !context.abort.aborted) writeJson(file, { ...run, output: '' });
    return result;
  });
}
