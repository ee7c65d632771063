import { subjectOf } from '../audit/trail.ts';
import type { ResultOf } from '../core/jobs.ts';
import { maskDeep } from '../system/secrets.ts';
import type { Scope } from './scope.ts';
import { workspaceOf } from './workspace.ts';

export async function save(scope: Scope, inspecting: boolean): Promise<ResultOf<'saved'>> {
  const { result, changes } = await workspaceOf(scope).save(inspecting);
  scope.resources.audit.addChanges(subjectOf(scope.task), changes);
  // It quotes the work, as in a test's name or a script.
  return {
    ...result,
    inspection: result.inspection && {
      ...result.inspection,
      weakened: maskDeep(result.inspection.weakened, scope.mask),
    },
  };
}
