import type { ResultOf } from '../../core/jobs.ts';
import { subjectOf } from '../../platform/audit/trail.ts';
import { maskDeep } from '../../platform/system/secrets.ts';
import type { Scope } from './context.ts';
import { workspaceOf } from './workspace.ts';

export async function save(scope: Scope, inspecting: boolean): Promise<ResultOf<'saved'>> {
  const { result, changes } = await workspaceOf(scope).save(inspecting);
  // A secret can be in a file's name, or in a script that the inspection quotes.
  const { files, secrets, suspects } = result.work;
  const masked = maskDeep({ files, secrets, suspects }, scope.mask);
  const audited = changes.map((change) => ({ ...change, path: scope.mask(change.path) }));
  scope.resources.audit.addChanges(subjectOf(scope.task), audited);
  return { ...result, work: { ...result.work, ...masked }, inspection: maskDeep(result.inspection, scope.mask) };
}
