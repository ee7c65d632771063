import { skipped } from '../../core/gate/evidence.ts';
import type { Run, Trial } from '../../core/gate/trial.ts';
import type { Check } from '../../core/task/checks.ts';
import { pathMatcher } from '../../platform/config/gate-faults.ts';
import { listChanges, pathsOf } from '../../platform/git/changes.ts';
import { readRecipes } from '../gate/reach.ts';
import { reportFilesIn } from '../gate/reports/find.ts';
import { reportInFiles } from '../gate/reports/read.ts';
import { narrowed } from '../gate/runners.ts';
import type { Checker } from '../workspace/workspace.ts';
import { runCheck } from './command.ts';
import type { JobContext } from './context.ts';

/** What the log adds to a check's name. */
const PLACES: Record<Trial['side'], string> = {
  work: '',
  base: ' on the base',
  count: ' on the base',
  oldTests: ' with the old tests',
  oldCode: ' on the old code',
  copy: ' in a copy',
};

/** Runs a trial's checks, one after the other. */
export function checkerOf(context: JobContext, trial: Trial): Checker {
  return async (dir, afterCheck) => {
    const due = await dueChecks(context, trial);
    const runs: Run[] = [];
    for (const [index, check] of trial.checks.entries()) {
      if (!due.includes(check)) {
        runs.push(skipped(check));
        continue;
      }
      const narrow = await narrowCommand(context, trial, check);
      const command = { ...check, name: check.name + PLACES[trial.side], run: narrow ?? check.run };
      const run = await runCheck(context, `check-${index}`, command, dir, trial.alone);
      const found = await context.once(`after-check-${index}`, async (): Promise<Partial<Run>> => {
        const { outputs = [], edits, leavesFiles } = await afterCheck(index === trial.checks.length - 1);
        const files = run.tests?.names ? [] : reportFilesIn(dir, outputs, run.at);
        const tests = await reportInFiles(files, { home: context.resources.home, mask: context.mask });
        return { edits, leavesFiles, ...(tests && { tests, ranTests: true }) };
      });
      runs.push({ ...run, ...found, run: check.run, ...(narrow && { isNarrowed: true }) });
      if (context.abort.aborted || (trial.stopsAtFailure && run.status !== 'passed')) break;
    }
    return runs;
  };
}

/** Nothing is merged unchecked, so if such work lies outside the `paths` of every check, all of them are due. */
async function dueChecks(context: JobContext, { commit, changedSince, checks }: Trial): Promise<Check[]> {
  if (!commit || !changedSince || !checks.some(({ paths }) => paths)) return checks;
  const changed = pathsOf(await listChanges(context.repository, [changedSince, commit]));
  const due = checks.filter(({ paths }) => !paths || changed.some(pathMatcher(paths)));
  return due.length === 0 && context.task.spec.merge ? checks : due;
}

async function narrowCommand(context: JobContext, { commit, only }: Trial, check: Check): Promise<string | null> {
  if (!commit || !only || check.sealed) return null;
  return narrowed(check, only, await readRecipes(context.repository, commit, [check]));
}
