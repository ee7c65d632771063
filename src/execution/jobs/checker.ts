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
    const changed = await changedPaths(context, trial);
    const runs: Run[] = [];
    for (const [index, check] of trial.checks.entries()) {
      if (changed && check.paths && !changed.some(pathMatcher(check.paths))) {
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

/** Null if no check is to be skipped. */
async function changedPaths(context: JobContext, { commit, changedSince, checks }: Trial): Promise<string[] | null> {
  if (!commit || !changedSince || !checks.some(({ paths }) => paths)) return null;
  return pathsOf(await listChanges(context.repository, [changedSince, commit]));
}

async function narrowCommand(context: JobContext, { commit, only }: Trial, check: Check): Promise<string | null> {
  if (!commit || !only || check.sealed) return null;
  return narrowed(check, only, await readRecipes(context.repository, commit, [check]));
}
