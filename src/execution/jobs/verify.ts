import { join } from 'node:path';
import { required } from '../../core/errors.ts';
import type { Run, Trial, TrialResult } from '../../core/gate/trial.ts';
import type { ResultOf } from '../../core/jobs.ts';
import type { Lease } from '../../core/pool/state.ts';
import { type Check, keyOf } from '../../core/task/checks.ts';
import { gitDirOf } from '../../core/task/task.ts';
import { pathMatcher } from '../../platform/config/gate-faults.ts';
import { listChanges, pathsOf } from '../../platform/git/changes.ts';
import { Git } from '../../platform/git/git.ts';
import { digest, readJson, writeJson } from '../../platform/system/files.ts';
import { exclusively } from '../../platform/system/locks.ts';
import type { Checker } from '../workspace/workspace.ts';
import { checkCommit } from '../workspace/worktree/check.ts';
import { withLeasedWorktree } from '../workspace/worktree/open.ts';
import { pooledBytes } from '../workspace/worktree/pool.ts';
import { runCheck } from './command.ts';
import type { JobContext } from './context.ts';
import { workspaceContextOf, workspaceOf } from './workspace.ts';

/** Makes one trial: in the leased workspace or, with no lease, in the task's own. It judges nothing. */
export async function verify(context: JobContext, trial: Trial, lease: Lease | null): Promise<ResultOf<'verified'>> {
  if (!lease) return { kind: 'verified', ...(await workspaceOf(context).check(checkerOf(context, trial))) };
  const result = await (trial.reuse
    ? reuseOrTry(context, trial, trial.reuse, lease)
    : tryOnLease(context, trial, lease));
  return { kind: 'verified', ...result, pooledBytes: pooledBytes(context.resources.home, lease) };
}

export function tryOnLease(context: JobContext, trial: Trial, lease: Pick<Lease, 'name'>): Promise<TrialResult> {
  const [workspace, commit] = [workspaceContextOf(context), required(trial.commit, 'the commit of a trial')];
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

function checkerOf(context: JobContext, trial: Trial): Checker {
  return async (dir, afterCheck) => {
    const changed = await changedPaths(context, trial);
    const runs: Run[] = [];
    for (const [index, check] of trial.checks.entries()) {
      if (changed && check.paths && !changed.some(pathMatcher(check.paths))) {
        runs.push(skipped(check));
        continue;
      }
      const named = trial.side === 'base' ? { ...check, name: `${check.name} on the base` } : check;
      const run = await runCheck(context, `check-${index}`, named, dir, trial.alone);
      const isLast = index === trial.checks.length - 1;
      runs.push({ ...run, ...(await context.once(`after-check-${index}`, () => afterCheck(isLast))) });
      if (context.abort.aborted || (trial.stopsAtFailure && run.status !== 'passed')) break;
    }
    return runs;
  };
}

/** Null if no check is to be skipped. */
async function changedPaths({ resources, task, callerEnv }: JobContext, trial: Trial): Promise<string[] | null> {
  const { commit, changedSince, checks } = trial;
  if (!commit || !changedSince || !checks.some(({ paths }) => paths)) return null;
  return pathsOf(await listChanges(Git.of(resources.home, gitDirOf(task), callerEnv), [changedSince, commit]));
}

function skipped({ name, run, dir }: Check): Run {
  return { name, run, dir, status: 'skipped', output: '', ms: 0, at: 0 };
}
