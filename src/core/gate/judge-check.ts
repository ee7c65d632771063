import { type CheckResult, isFailure } from '../task/checks.ts';
import { listed } from '../text/format.ts';
import type { CheckEvidence, Evidence, Run, Side } from './trial.ts';

/** How often a check is run, on either side, to tell a flake of the work's from one that the base has too. */
const FLAKE_RUNS = 5;

/** The result of a check, or the side on which it must be run once more. */
export type Finding = CheckResult | Side;

export function judgeCheck(evidence: Evidence, runs: CheckEvidence, first: Run): Finding {
  if (first.status === 'skipped' || first.status === 'cannot_run') return resultOf(first);
  const failure = runs.work.find(isFailure);
  if (!failure) return judgePass(evidence, runs, first);
  if (evidence.subject === 'batch') return resultOf(failure);
  const pass = runs.work.find((run) => !isFailure(run));
  return pass ? judgeFlake(evidence, runs, pass, failure) : judgeFailure(evidence, runs, failure);
}

export function resultOf({ name, run, dir, status, output, ms, refusals, isOffline }: Run): CheckResult {
  return { name, run, dir, status, output, ms, refusals, isOffline };
}

export function wasRefused({ refusals = [] }: CheckResult): boolean {
  return refusals.length > 0;
}

/** Exit status 0 is no pass if the check ran no test, or had to change the files. */
function judgePass({ base: baseCommit }: Evidence, { check, work, base }: CheckEvidence, pass: Run): Finding {
  const failed = (output: string): CheckResult => ({ ...resultOf(pass), status: 'failed', output });
  const [onBase] = base;
  const needsTests = check.goal || onBase?.ranTests;
  const passes = work.filter((run) => !isFailure(run) && !(needsTests && run.ranTests === false));
  if (passes.length === 0) return failed('It exited with 0, but its runner reports that no test ran.');
  if (baseCommit === null || passes.some(({ edits, ranTests }) => !edits && ranTests !== false)) return resultOf(pass);

  if (!onBase) return 'base';
  const edited = passes.map((run) => editsBeyond(run, onBase));
  if (edited.some((paths) => paths.length === 0)) return resultOf(pass);
  // A person may have edited the worktree during the first run.
  if (work.length === 1) return 'work';
  const advice = 'The commit must pass as it is: run the check, and keep its changes.';
  return failed(`It passes only by changing ${listed([...new Set(edited.flat())], 30)}. ${advice}`);
}

export function editsBeyond({ edits = {} }: Run, { edits: usual = {} }: Run): string[] {
  return Object.entries(edits).flatMap(([path, lines]) =>
    Object.hasOwn(usual, path) && Number(usual[path]) >= lines ? [] : path,
  );
}

/** No run on the work has passed so far. */
function judgeFailure(evidence: Evidence, { check, work, base }: CheckEvidence, failure: Run): Finding {
  const result = resultOf(failure);
  const [onBase] = base;
  const canCompare = evidence.base !== null;
  const hasTimedOut = failure.status === 'timed_out';
  // No work can get past the sandbox, so this holds for a goal too.
  if (onBase && wasRefused(onBase) && wasRefused(failure)) return { ...result, status: 'cannot_run' };

  if (check.goal && canCompare && evidence.subject === 'task' && !hasTimedOut && !failure.hasCollided) {
    if (!onBase) return 'base';
    if (hasFailed(onBase)) return result;
  }
  if (work.length === 1 && !hasTimedOut) return 'work';
  if (check.goal || !canCompare) return result;

  if (!onBase) return 'base';
  if (!hasFailed(onBase)) return result;
  if (base.length === 1 && onBase.status !== 'timed_out') return 'base';
  if (base.every(hasFailed)) return { ...result, status: 'fails_on_base' };
  // The check is flaky on the base, so the work's two failures may be flakes too.
  return work.length < FLAKE_RUNS && !hasTimedOut ? 'work' : result;
}

/** It has both failed and passed on the work. */
function judgeFlake(evidence: Evidence, runs: CheckEvidence, pass: Run, failure: Run): Finding {
  const { check, work, base } = runs;
  const passed = judgePass(evidence, runs, pass);
  const failures = work.filter((run) => isFailure(run) && !run.hasCollided).length;
  if (typeof passed === 'string' || isFailure(passed) || failures === 0) return passed;

  const count = `It failed in ${failures} of ${work.length} runs`;
  const flaky: CheckResult = { ...passed, status: 'flaky', output: `${failure.output}\n[${count}]` };
  if (evidence.base === null || (base.some(hasFailed) && !check.goal)) return flaky;
  if (failures < 2) return work.length < FLAKE_RUNS ? 'work' : flaky;
  if (base.some(hasFailed)) return flaky;
  if (base.length < FLAKE_RUNS) return 'base';
  return {
    ...resultOf(failure),
    output: `${failure.output}\n[${count}, and in none of ${base.length} without this work]`,
  };
}

function hasFailed({ status }: Run): boolean {
  return status === 'failed' || status === 'timed_out';
}
