import { type CheckResult, isFailure } from '../task/checks.ts';
import { hasRunChecks } from './evidence.ts';
import { type Finding, judgeCheck, resultOf, wasRefused } from './judge-check.ts';
import { type CheckEvidence, type Evidence, type Side, type Trial, withBuilders } from './trial.ts';

/** The gate's policy: the results if the evidence is enough, and otherwise the trial to be made next. */
export function judge(evidence: Evidence): CheckResult[] | Trial {
  if (!hasRunChecks(evidence)) return judgeSetup(evidence);
  const findings = new Map<CheckEvidence, CheckResult>();
  let isGoalOpen = false;
  // Goals come first. While one fails the agent has work to do, and that work may fix the other checks.
  for (const runs of evidence.checks.toSorted((a, b) => Number(b.check.goal) - Number(a.check.goal))) {
    const [first] = runs.work;
    if (!first) continue;
    const finding: Finding = isGoalOpen && !wasRefused(first) ? resultOf(first) : judgeCheck(evidence, runs, first);
    if (typeof finding === 'string') return trialOf(evidence, runs, finding);
    const isExcused = isGoalOpen && finding.status === 'fails_on_base';
    findings.set(runs, isExcused ? resultOf(first) : finding);
    isGoalOpen ||= runs.check.goal && isFailure(finding);
  }
  return evidence.checks.flatMap((runs) => findings.get(runs) ?? []);
}

/** A set-up that fails is run again, like a check, before it is compared with the base. */
function judgeSetup(evidence: Evidence): CheckResult[] | Trial {
  const { commit, base, changedSince, subject, setup } = evidence;
  const [[failure], [onBase]] = [setup.work, setup.base];
  const isWorthRepeating = setup.work.length === 1 && failure?.status !== 'timed_out' && subject !== 'batch';
  if (!failure || isWorthRepeating) {
    const checks = evidence.checks.map(({ check }) => check);
    return {
      side: 'work',
      commit,
      checks,
      changedSince: changedSince ?? undefined,
      stopsAtFailure: subject === 'batch',
    };
  }
  const result = resultOf(failure);
  if (failure.isOffline) return [{ ...result, status: 'cannot_run' }];
  if (!onBase && subject !== 'batch') return { side: 'base', commit: base, checks: [], needsFreshSetup: true };
  if (onBase && isFailure(onBase)) return [{ ...result, status: 'fails_on_base' }];
  return [{ ...result, status: failure.status === 'cannot_run' ? 'failed' : failure.status }];
}

function trialOf(evidence: Evidence, runs: CheckEvidence, side: Side): Trial {
  const checks = withBuilders(evidence, runs);
  const hasCollided = [...runs.work, ...runs.base].some((run) => run.hasCollided);
  const isGoalOnBase = side === 'base' && runs.check.goal;
  const alone = hasCollided ? 'machine' : runs.work.some(isFailure) && !isGoalOnBase ? 'repository' : undefined;
  if (side === 'work') return { side, commit: evidence.commit, checks, alone };
  return { side, commit: evidence.base, checks, alone, reuse: reuseOf(evidence, runs) };
}

/** Runs on the base are shared between tasks. But a failure excuses the work only if it is as new as the work's own. */
function reuseOf({ startedAt, trustedAfter }: Evidence, { check, base }: CheckEvidence): Trial['reuse'] {
  const last = base.at(-1);
  if (last) return { passedAfter: last.at, failedAfter: last.at };
  return { passedAfter: trustedAfter, failedAfter: check.goal ? trustedAfter : startedAt };
}
