import type { ResultOf } from '../../core/jobs.ts';
import type { Check, CheckResult } from '../../core/task/checks.ts';
import type { Checker } from '../workspace/workspace.ts';
import { compareWithBase } from './baseline.ts';
import { runCheck } from './command.ts';
import type { JobContext } from './context.ts';
import { workspaceOf } from './workspace.ts';

/** Runs the task's checks where its work is. Only a commit has a base to be compared with. */
export async function verifyTask(
  context: JobContext,
  commit: string | null,
  checks: Check[],
): Promise<ResultOf<'verified'>> {
  const results = await workspaceOf(context).check(checkerOf(context, checks, false));
  const base = commit && context.task.origin?.base;
  return { kind: 'verified', results: base ? await compareWithBase(context, checks, results, base) : results };
}

export function checkerOf(context: JobContext, checks: Check[], failFast: boolean): Checker {
  return async (dir, undoEdits) => {
    const results: CheckResult[] = [];
    for (const [index, check] of checks.entries()) {
      if (index > 0) await context.once(`before-check-${index}`, undoEdits);
      const result = await runCheck(context, `check-${index}`, check, dir);
      results.push(result);
      if (context.abort.aborted || (failFast && result.status !== 'passed')) break;
    }
    return results;
  };
}
