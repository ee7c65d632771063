import type { Status } from '../../contract/views.ts';
import { agentObstacle, fleetObstacle } from '../../core/account/availability.ts';
import { jobOf } from '../../core/task/phase.ts';
import type { Task } from '../../core/task/task.ts';
import { ACP_AGENTS } from '../../platform/config/agent-kinds.ts';
import { named } from '../../platform/config/validate.ts';
import { exclusively } from '../../platform/system/locks.ts';
import { payerOfTask } from './act.ts';
import { VAULT_LOCK } from './admission.ts';
import { type Call, isHome, taskEnvironment } from './call.ts';
import type { Environments, Uses } from './services.ts';
import { agentNames, agentsOf, type StatusServices, status } from './status.ts';

function knownAgent(services: Uses<'engine' | 'settings'>, agent: string | undefined, cwd: string): string | null {
  if (agent === undefined) return null;
  const names = [...agentNames(services, cwd), ...ACP_AGENTS.keys()];
  return named(Object.fromEntries(names.map((name) => [name, name])), agent, 'agent');
}

export async function pause(services: StatusServices, params: { agent?: string }, call: Call): Promise<Status> {
  await services.engine.submit({ type: 'pause', agent: knownAgent(services, params.agent, call.cwd) });
  return status(services, {}, call);
}

/** The tasks that have been waiting take the caller's environment, with its new key or login. */
export async function resume(
  services: StatusServices & Environments,
  params: { agent?: string },
  call: Call,
): Promise<Status> {
  const { engine, vault } = services;
  const agent = knownAgent(services, params.agent, call.cwd);
  const env = taskEnvironment(services, call);
  await exclusively(VAULT_LOCK, async () => {
    const context = engine.context();
    const isReleased = (name: string): boolean =>
      (agent ?? name) === name && agentObstacle(engine.fleet, name, context) !== null;
    const isOverBudget = (task: Task): boolean =>
      (agent ?? task.spec.agent) === task.spec.agent && fleetObstacle(engine.fleet, task, context)?.cause === 'budget';
    const tasks = [...engine.fleet.tasks.values()].filter(
      (task) =>
        isHome(services, task) &&
        jobOf(task)?.kind !== 'work' &&
        (agentsOf(task).some(isReleased) || isOverBudget(task)),
    );
    vault.keepEnvironment(
      tasks.map(({ id }) => id),
      env,
    );
    await engine.submit({
      type: 'resume',
      agent,
      payers: Object.fromEntries(tasks.map((task) => [task.id, payerOfTask(services, task, env)])),
    });
  });
  return status(services, {}, call);
}

export async function stop(services: Uses<'stop'>, params: { kill: boolean }): Promise<never> {
  return services.stop(params);
}
