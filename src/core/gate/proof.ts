import { isFailure, SETUP } from '../task/checks.ts';
import { listed } from '../text/format.ts';
import type { Mix, Proof, Survey } from './assessment.ts';
import {
  type CheckEvidence,
  type Evidence,
  passedChecks,
  passOf,
  type Run,
  type Trial,
  withBuilders,
} from './trial.ts';

/** A narrowed run needs a second one on the work, which a quick check does not repay. */
const WORTH_NARROWING_MS = 5_000;
/** How much longer than on the work a check may take on the old code. */
const PATIENCE = { times: 5, ms: 30_000 };

/** Whether some test fails with the base's code. */
export function judgeProof(evidence: Evidence, survey: Survey): Proof | Trial {
  if (!survey.changesCode || !survey.oldCode) return unproved(survey, 'no test was added or changed');
  const steady = passedChecks(evidence).filter(({ work }) => !work.some(isFailure));
  const hasRunner = steady.some((runs) => passOf(runs).ranTests);
  const hasOwnTests = survey.oldCode.commit !== evidence.base;
  const judges = steady.filter((runs) => runs.check.goal || (hasOwnTests && (passOf(runs).ranTests || !hasRunner)));
  for (const runs of judges) {
    const found = judgeCheck(evidence, survey, runs, survey.oldCode);
    if (found) return found;
  }
  return unproved(survey, judges.length > 0 ? 'the checks also pass without the work' : 'the checks are flaky');
}

export function unproved(survey: Survey | null, why: string): Proof {
  const isCode = survey?.changesCode ?? true;
  return isCode ? { kind: 'not_shown', detail: why } : { kind: 'not_applicable', detail: 'no code changed' };
}

function judgeCheck(evidence: Evidence, survey: Survey, runs: CheckEvidence, mix: Mix): Proof | Trial | null {
  const { trustedAfter, base } = evidence;
  const { commit, only } = mix;
  const reuse = commit === base ? { passedAfter: trustedAfter, failedAfter: trustedAfter } : undefined;
  // The test of a fix for a hang does hang here. A run on the base keeps its time, since it may excuse other work.
  const longest = reuse ? Infinity : PATIENCE.ms + PATIENCE.times * passOf(runs).ms;
  const checks = withBuilders(evidence, runs).map((check) =>
    check === runs.check ? { ...check, timeout: Math.min(check.timeout, longest) } : check,
  );
  const whole: Trial = { side: 'oldCode', commit, checks, reuse };
  const run = runs.oldCode?.at(-1);
  if (!run) return passOf(runs).ms > WORTH_NARROWING_MS ? { ...whole, only } : whole;
  if (run.isOffline) return { kind: 'not_shown', detail: 'the set-up of the old code cannot reach the network' };
  if (run.isNarrowed && isFailure(run)) {
    // Those tests may fail for being run by themselves.
    const control = runs.copy?.find(({ isNarrowed }) => isNarrowed);
    if (!control) return { side: 'copy', commit: survey.copy ?? evidence.commit, checks, only };
    if (isFailure(control)) return whole;
  }
  if (run.hasCollided && runs.oldCode?.length === 1) return { ...whole, reuse: undefined, alone: 'machine' };
  return isFailure(run) || (run.ranTests === false && passOf(runs).ranTests) ? shownBy(runs, run) : null;
}

function shownBy({ check }: CheckEvidence, { tests, failedToLoad, status, name }: Run): Proof {
  if (failedToLoad || status === 'cannot_run' || name === SETUP) {
    const detail = `${check.name} fails without the work, but only to compile or import what it tests`;
    return { kind: 'shown', detail, onlyFailsToLoad: true };
  }
  if (status === 'timed_out') return { kind: 'shown', detail: `${check.name} does not end in time without the work` };
  const names = tests?.failures.map((failure) => failure.name) ?? [];
  return {
    kind: 'shown',
    detail: `${check.name} fails without the work${names.length > 0 ? `: ${listed(names, 3, '; ')}` : ''}`,
  };
}
