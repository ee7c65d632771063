import type { TaskView } from '../../contract/views.ts';
import { Refusal, required } from '../../core/errors.ts';
import { refuseIfMovedOn } from '../../core/task/revision.ts';
import { mergedCommit } from '../../core/task/task.ts';
import { Git, gitEnvironment } from '../../platform/git/git.ts';
import { exclusively } from '../../platform/system/locks.ts';
import { untilDelivered } from './act.ts';
import { admit, sourceOf, VAULT_LOCK } from './admission.ts';
import { type Call, findTask, isHome } from './call.ts';
import { draftTask } from './draft.ts';
import { findRevert, rangeOf } from './find-revert.ts';
import { withFleetAgents } from './hosts.ts';
import { enlistOrchestrator } from './orchestrator.ts';
import type { Environments, TaskRecords, Uses } from './services.ts';
import { surveySite } from './site.ts';
import { viewOf } from './views.ts';

/** Adds a task that needs no agent, and returns when that has landed or needs a person. Asked twice, it adds one. */
export async function revert(
  services: TaskRecords & Environments & Uses<'clock' | 'hosts' | 'sessions' | 'store'>,
  { id }: { id: string },
  call: Call,
): Promise<TaskView> {
  const merged = await findTask(services, id);
  refuseIfMovedOn(merged, call.revision);
  const { spec, gate } = merged;
  const landing = mergedCommit(merged);
  if (!landing) throw new Refusal(`heeler has not merged ${merged.id}, so there is nothing to revert`);
  if (!isHome(services, merged)) throw new Refusal(`${merged.id} can be reverted only on ${spec.home}`);

  const config = withFleetAgents(services, services.settings.strict(spec.repo));
  const source = { ...sourceOf(services, call, spec.repo, config), owners: await enlistOrchestrator(services, call) };
  const target = required(spec.target, 'the target');
  const site = await surveySite(services, spec.checkout, source.env, [], [target]);
  const [from, to] = rangeOf(merged);
  const subject = await new Git(spec.checkout, gitEnvironment(services.home, source.env)).run([
    'log',
    '-1',
    '--format=%s',
    to,
    '--',
  ]);
  const prompt = `Revert "${subject}"\n\nThis reverts commit ${to}.`;

  const task = await exclusively(VAULT_LOCK, async () => {
    const { earlier, freeId } = await findRevert(services.database, merged);
    if (earlier) return earlier;
    // The task's goals fail without it. The queue needs some check, and has only those if the repository has none.
    const check = gate.checks.some(({ goal }) => !goal) || site.gate.config.gate.checks.length > 0 ? [] : ['true'];
    const entry = { label: '', prompt, id: freeId, agent: spec.agent, target, check, merge: true };
    const draft = draftTask({ ...source, config: { ...config, workspace: 'worktree' } }, entry, 0, site);
    draft.task.spec = { ...draft.task.spec, changesTests: true, reverts: { from, to, message: prompt } };
    await services.hosts.place(spec.repo, [draft], []);
    return required((await admit(services, source, [draft]))[0], 'the revert');
  });
  await services.engine.submit({ type: 'remark', task: merged.id, text: `to be reverted by ${task.id}` });
  await untilDelivered(services, call, task);
  return viewOf(services, task);
}
