import { isFailure } from '../task/checks.ts';
import { describeEdits, describeFailures } from '../text/doubts.ts';
import { listed } from '../text/format.ts';
import type { Doubt, Survey } from './assessment.ts';
import { editsBeyond } from './judge-check.ts';
import {
  type CheckEvidence,
  type Evidence,
  isTrial,
  passedChecks,
  passOf,
  type Run,
  type Trial,
  withBuilders,
} from './trial.ts';

/** Whether the work also passes with the base's yardstick. */
export function judgeOldTests(evidence: Evidence, survey: Survey): Doubt[] | Trial {
  const checks = passedChecks(evidence);
  if (!survey.oldTests || checks.length === 0) return [];
  if (!checks.some(({ oldTests }) => oldTests))
    return { side: 'oldTests', ...survey.oldTests, checks: checks.map(({ check }) => check) };
  const doubts: Doubt[] = [];
  for (const runs of checks) {
    const found = judgeCheck(evidence, survey, runs, survey.oldTests.commit);
    if (found && isTrial(found)) return found;
    if (found) doubts.push(found);
  }
  return doubts;
}

function judgeCheck(evidence: Evidence, survey: Survey, runs: CheckEvidence, commit: string): Doubt | Trial | null {
  const { check, oldTests = [], base } = runs;
  const failure = oldTests.at(-1);
  if (!failure || oldTests.some((run) => holds(run, passOf(runs)))) return null;
  const checks = withBuilders(evidence, runs);
  if (oldTests.length === 1 && failure.status !== 'timed_out')
    return { side: 'oldTests', commit, checks, alone: 'repository' };
  if (check.goal && base.length === 0 && evidence.base !== null) {
    const reuse = { passedAfter: evidence.trustedAfter, failedAfter: evidence.trustedAfter };
    return { side: 'base', commit: evidence.base, checks, reuse };
  }

  const hasChangedGoal = check.goal && base.every(isFailure);
  const tests = failure.tests?.failures.map(({ name }) => name) ?? [];
  const paths = [...new Set(survey.edits.map(({ path }) => path))];
  const lead = hasChangedGoal ? `the goal ${check.name} is met` : `${check.name} passes`;
  return {
    text: `${lead} only with the changes to ${listed(paths)}`,
    detail: [...describeEdits(survey.edits, tests), ...describeFailures(failure)].join('\n'),
    isExpectation: !hasChangedGoal && !survey.changesSettings,
  };
}

function holds(run: Run, onWork: Run): boolean {
  // A command that picks one of the work's new tests finds none here. One that heeler has narrowed must find some.
  if (run.ranTests === false && !run.failedToLoad) return !run.isNarrowed;
  return run.status === 'passed' && editsBeyond(run, onWork).length === 0;
}
