import { keyOf } from '../task/checks.ts';
import { listed, plural } from '../text/format.ts';
import type { Doubt, Survey } from './assessment.ts';
import {
  type CheckEvidence,
  type Evidence,
  passedChecks,
  passOf,
  type Run,
  type Trial,
  withBuilders,
} from './trial.ts';

/** Whether the tests that ran before the work still run. */
export function judgeCounts(evidence: Evidence, survey: Survey): Doubt[] | Trial {
  const checks = passedChecks(evidence);
  const isDue = evidence.base !== null && (survey.changesCode || survey.oldTests !== null);
  const uncounted = checks.find(({ count }) => isDue && !count);
  if (uncounted) return countingTrial(evidence, survey, uncounted);

  const doubts = checks.flatMap((runs) => lossIn(runs, survey) ?? []);
  const isCounted = checks.some((runs) => passOf(runs).tests?.ran !== undefined && earlierRun(runs));
  if (doubts.length > 0 || isCounted) return doubts;
  const exits = survey.exits.map(
    (path) => `${path} now exits with status 0, and no count of tests shows that they all ran`,
  );
  return [...survey.suspicions, ...exits.map((text) => ({ text }))];
}

/** A count that is known costs nothing. The base is run for one only if something suggests that tests were lost. */
function countingTrial(evidence: Evidence, survey: Survey, runs: CheckEvidence): Trial {
  const { tests, ranTests, lacksUsualCount } = passOf(runs);
  const isSilentRunner = lacksUsualCount || (ranTests === undefined && survey.runners.includes(keyOf(runs.check)));
  const isUnsettled = survey.suspicions.length > 0 && tests?.ran !== undefined && !earlierRun(runs);
  const isSuspect = isSilentRunner || tests?.hasEmptyFiles || survey.mayLoseTests || isUnsettled;
  return {
    side: 'count',
    commit: evidence.base,
    checks: withBuilders(evidence, runs),
    compareWith: tests?.names,
    isOptional: !isSuspect,
  };
}

/** The run that shows the most tests without the work's changes to the code or to the yardstick. */
function earlierRun({ count = [], oldTests = [] }: CheckEvidence): Run | undefined {
  const whole = [...count, ...oldTests].filter(({ tests, isNarrowed }) => tests?.ran && !isNarrowed);
  return whole.toSorted((a, b) => Number(b.tests?.ran) - Number(a.tests?.ran))[0];
}

function lossIn(runs: CheckEvidence, survey: Survey): Doubt | null {
  const [before, now, { name }] = [earlierRun(runs)?.tests, passOf(runs).tests?.ran, runs.check];
  if (!before?.ran || before.ran <= (now ?? 0)) return null;
  if (now === undefined)
    return { text: `${name} ran ${plural(before.ran, 'test')} before, and now ends without a report of any` };
  const edited = survey.edits.flatMap(({ test, after }) => (test !== null && after.length === 0 ? test : []));
  const lost = before.lost?.length ? before.lost : edited;
  return {
    text: `${name} ran ${plural(before.ran, 'test')} before, and now runs ${now}`,
    detail: lost.length > 0 ? `No longer run: ${listed(lost, 10, '; ')}` : undefined,
    isExpectation: survey.edits.length > 0 && !survey.changesSettings && survey.exits.length === 0,
  };
}
