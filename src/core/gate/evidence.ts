import { type Check, keyOf, SETUP } from '../task/checks.ts';
import type { Evidence, LaterSide, Run, Side, Trial, TrialResult } from './trial.ts';

export function hasRunChecks({ checks }: Evidence): boolean {
  return checks.some(({ work }) => work.length > 0);
}

/** The first trial is of all the checks. A later one is of its last check, and the others only prepare for that. */
export function addToEvidence(evidence: Evidence, trial: Trial, { setupFailure, runs }: TrialResult): void {
  const { side, checks } = trial;
  const subject = checks.at(-1);
  if (side !== 'work' && side !== 'base') addLaterRuns(evidence, side, checks, { setupFailure, runs });
  else if (!subject) evidence.setup[side].push(setupFailure ?? passedSetup(evidence));
  else if (hasRunChecks(evidence)) {
    const run = setupFailure ? withoutSetup(setupFailure, side) : runs.at(-1);
    const earlier = evidence.checks.find(({ check }) => keyOf(check) === keyOf(subject))?.[side];
    // Only the first failure's output is ever shown.
    const isShown = side === 'work' && !earlier?.some(({ output }) => output);
    if (run) earlier?.push(isShown ? run : { ...run, output: '' });
  } else if (setupFailure) evidence.setup.work.push(setupFailure);
  else for (const [index, run] of runs.entries()) evidence.checks[index]?.work.push(run);
}

/** A check that gave no run is marked as skipped, so that it is not asked for again. */
function addLaterRuns(evidence: Evidence, side: LaterSide, checks: Check[], { setupFailure, runs }: TrialResult): void {
  // The others are about their last check, which a remembered run may stand for.
  const subjects = side === 'oldTests' || side === 'copy' ? checks : checks.slice(-1);
  for (const check of subjects) {
    const known = evidence.checks.find((each) => keyOf(each.check) === keyOf(check));
    const run = setupFailure ?? runs.findLast((each) => keyOf(each) === keyOf(check)) ?? skipped(check);
    if (known) known[side] = [...(known[side] ?? []), side === 'oldTests' ? run : { ...run, output: '' }];
  }
}

export function skipped({ name, run, dir }: Check): Run {
  return { name, run, dir, status: 'skipped', output: '', ms: 0, at: 0 };
}

function passedSetup({ startedAt }: Evidence): Run {
  return { name: SETUP, run: SETUP, status: 'passed', output: '', ms: 0, at: startedAt };
}

/** A check whose set-up failed has failed on the work. On the base it has shown nothing that could excuse the work. */
function withoutSetup(setupFailure: Run, side: Side): Run {
  return { ...setupFailure, status: side === 'work' ? 'failed' : 'skipped', refusals: undefined };
}
