import { BadInput, Refusal } from '../../core/errors.ts';
import type { GateConfig } from '../../core/task/checks.ts';
import type { Task } from '../../core/task/task.ts';
import { rereadGate } from '../../execution/gate/reread.ts';
import { holdsSecret } from '../../platform/store/seal.ts';
import type { Environment } from '../../platform/system/home.ts';
import { type Call, findTask, isHome, maskOf, taskEnvironment } from './call.ts';
import type { Environments, TaskRecords, Uses } from './services.ts';

const TIMEOUT_MS = 10_000;

/** The task's gate as its target has it now. If the host that it was added on is away, the gate stays as it is. */
export async function freshGate(
  services: TaskRecords & Environments & Uses<'hosts'>,
  call: Call,
  task: Task,
  goals?: string[],
): Promise<GateConfig> {
  const { id, spec } = task;
  if (goals?.some((goal) => goal.trim() === '')) throw new BadInput('a check must not be empty');
  if (isHome(services, task)) return gateHere(services, { id, goals }, call.env);
  // The question goes through the database.
  if (goals?.some((goal) => maskOf(services, call, id)(goal) !== goal))
    throw new BadInput(`a check that holds a secret can be given to ${id} only on ${spec.home}`);
  const gate = await services.hosts.ask(spec.home, 'gate', { id, goals }, TIMEOUT_MS);
  if (!gate && goals) throw new Refusal(`the checks of ${id} are read on ${spec.home}, which does not answer`);
  return gate ?? task.gate;
}

export async function gateHere(
  services: TaskRecords & Environments,
  params: { id: string; goals?: string[] },
  env: Environment = process.env,
): Promise<GateConfig> {
  const { settings, home } = services;
  const task = await findTask(services, params.id);
  const { id, spec } = task;
  const own = taskEnvironment(services, { env, cwd: spec.repo });
  const fresh = await rereadGate(task, {
    home,
    settings,
    env: own,
    mask: maskOf(services, { env }, id),
    goals: params.goals,
  });
  if (holdsSecret(fresh) && spec.pin !== spec.home)
    throw new Refusal(
      `${id} may run on other hosts, so its set-up and checks can hold no secret; name a variable instead`,
    );
  return fresh;
}
