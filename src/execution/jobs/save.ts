import type { ResultOf } from '../../core/jobs.ts';
import { subjectOf } from '../../platform/audit/trail.ts';
import { Layout } from '../../platform/config/marker-layout.ts';
import { reportFileOf } from '../../platform/config/team-report.ts';
import { maskDeep } from '../../platform/system/secrets.ts';
import type { JobContext } from './context.ts';
import { workspaceOf } from './workspace.ts';

export async function save(context: JobContext, inspecting: boolean): Promise<ResultOf<'saved'>> {
  const { result, changes } = await workspaceOf(context).save(inspecting);
  // A secret can be in a file's name, or in a script that the inspection quotes.
  const { files, secrets, suspects, elsewhere } = result.work;
  const masked = maskDeep({ files, secrets, suspects, elsewhere }, context.mask);
  const report = reportFileOf(Layout.of(context.resources.home, context.config), context.task);
  const audited = changes.map((change) => ({ ...change, path: context.mask(change.path) }));
  context.resources.audit.addChanges(subjectOf(context.task), audited);
  return {
    ...result,
    work: { ...result.work, ...masked, report },
    inspection: maskDeep(result.inspection, context.mask),
  };
}
