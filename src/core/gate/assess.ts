import { listed } from '../text/format.ts';
import type { Assessment, Survey } from './assessment.ts';
import { judgeCounts } from './counts.ts';
import { judgeOldTests } from './old-tests.ts';
import { judgeProof, unproved } from './proof.ts';
import { type Evidence, isTrial, passedChecks, type Trial } from './trial.ts';

/** Tries to disprove work whose checks have passed: what the trials show, or the trial to be made next. */
export function assess(evidence: Evidence, survey: Survey): Assessment | Trial {
  if (survey.copy !== null) {
    const checks = passedChecks(evidence);
    if (!checks.some(({ copy }) => copy))
      return { side: 'copy', commit: survey.copy, checks: checks.map(({ check }) => check) };
    if (checks.some(({ copy }) => copy?.[0]?.status !== 'passed'))
      return withoutTrials(survey, 'the work is in place, and its checks do not pass in a copy with no set-up');
  }
  const expectations = judgeOldTests(evidence, survey);
  if (isTrial(expectations)) return expectations;
  const losses = judgeCounts(evidence, survey);
  if (isTrial(losses)) return losses;
  const proof = judgeProof(evidence, survey);
  if (isTrial(proof)) return proof;
  const isGoalUntried = evidence.commit === null && survey.changesCode && !survey.oldCode;
  const goals = isGoalUntried ? evidence.checks.filter(({ check }) => check.goal) : [];
  const untried = goals.map(({ check }) => `${check.name} on the old code: the work is in place`);
  return { proof, doubts: [...expectations, ...losses], untried };
}

/** For work on which no trial can be made. */
export function withoutTrials(survey: Survey | null, why: string): Assessment {
  const edited = [...new Set(survey?.edits.map(({ path }) => path))];
  const trials = [
    (!survey || survey.oldTests) && `the old tests${edited.length > 0 ? `, which changed in ${listed(edited)}` : ''}`,
    (!survey || survey.oldCode) && 'the tests on the old code',
  ];
  return {
    proof: unproved(survey, why),
    doubts: survey?.suspicions ?? [],
    untried: trials.flatMap((trial) => (trial ? `${trial}: ${why}` : [])),
  };
}
