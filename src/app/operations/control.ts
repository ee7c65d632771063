import { agentObstacle, fleetObstacle } from '../../core/account/availability.ts';
import { jobOf } from '../../core/task/phase.ts';
import type { Task } from '../../core/task/task.ts';
import { named } from '../../platform/config/validate.ts';
import { exclusively } from '../../platform/system/locks.ts';
import { payerOf } from './act.ts';
import { VAULT_LOCK } from './admission.ts';
import { type Call, type Daemon, isHome, taskEnvironment } from './call.ts';
import { agentNames, agentsOf, type Status, status } from './status.ts';

function knownAgent(daemon: Daemon, agent: string | undefined, cwd: string): string | null {
  return agent === undefined
    ? null
    : named(Object.fromEntries(agentNames(daemon, cwd).map((name) => [name, name])), agent, 'agent');
}

export async function pause(daemon: Daemon, params: { agent?: string }, call: Call): Promise<Status> {
  await daemon.engine.submit({ type: 'pause', agent: knownAgent(daemon, params.agent, call.cwd) });
  return status(daemon, {}, call);
}

/** The tasks that have been waiting take the caller's environment, with its new key or login. */
export async function resume(daemon: Daemon, params: { agent?: string }, call: Call): Promise<Status> {
  const { engine, vault } = daemon;
  const agent = knownAgent(daemon, params.agent, call.cwd);
  const env = taskEnvironment(daemon, call);
  await exclusively(VAULT_LOCK, async () => {
    const context = engine.context();
    const isReleased = (name: string): boolean =>
      (agent ?? name) === name && agentObstacle(engine.fleet, name, context) !== null;
    const isOverBudget = (task: Task): boolean =>
      (agent ?? task.spec.agent) === task.spec.agent && fleetObstacle(engine.fleet, task, context)?.cause === 'budget';
    const tasks = [...engine.fleet.tasks.values()].filter(
      (task) =>
        isHome(daemon, task) && jobOf(task)?.kind !== 'work' && (agentsOf(task).some(isReleased) || isOverBudget(task)),
    );
    vault.keepEnvironment(
      tasks.map(({ id }) => id),
      env,
    );
    await engine.submit({
      type: 'resume',
      agent,
      payers: Object.fromEntries(tasks.map((task) => [task.id, payerOf(daemon, task, env)])),
    });
  });
  return status(daemon, {}, call);
}

export async function stop(daemon: Daemon, params: { kill: boolean }): Promise<never> {
  return daemon.stop(params);
}
