import type { Input, Output } from '../../contract/operations.ts';
import type { TaskView } from '../../contract/views.ts';
import { BadInput, Refusal, required } from '../../core/errors.ts';
import type { Action, Order } from '../../core/events.ts';
import { branchOf } from '../../core/ids.ts';
import { queueKey } from '../../core/merge/state.ts';
import { isKept } from '../../core/task/leftovers.ts';
import { hasEnded, stateOf } from '../../core/task/phase.ts';
import { type Payer, runningAttempt, type Task } from '../../core/task/task.ts';
import { type Agent, payerOf, resolveAgent } from '../../execution/agents/resolve.ts';
import { branchRef, Git, gitEnvironment } from '../../platform/git/git.ts';
import { untied } from '../../platform/system/environment.ts';
import type { Environment } from '../../platform/system/home.ts';
import { exclusively } from '../../platform/system/locks.ts';
import { VAULT_LOCK } from './admission.ts';
import { type Call, findTask, isHome, taskEnvironment } from './call.ts';
import { revertInForce } from './find-revert.ts';
import { freshGate } from './gate.ts';
import { withFleetAgents } from './hosts.ts';
import { keepMessage } from './messages.ts';
import { enlistOrchestrator } from './orchestrator.ts';
import type { Environments, TaskRecords, Uses } from './services.ts';
import { viewOf, viewsOf } from './views.ts';
import { until, untilSettled } from './wait.ts';

/** Whoever sets a task going again is given as its `owners`, to be woken when it ends. */
export async function submit(
  services: Uses<'engine'>,
  call: Call,
  { id }: Task,
  action: Action,
  owners?: string[],
): Promise<void> {
  await services.engine.submit({
    type: 'act',
    orders: [{ task: id, action }],
    request: call.key,
    owners,
    revision: call.revision,
  });
}

/** Returns once its processes are gone and its work is saved. */
export async function cancel(
  services: TaskRecords & Uses<'clock'>,
  { id }: { id: string },
  call: Call,
): Promise<TaskView> {
  const task = await findTask(services, id);
  await submit(services, call, task, { kind: 'cancel' });
  await untilSettled(services, call, [task.id]);
  return viewOf(services, task);
}

export async function retry(
  services: TaskRecords & Environments & Uses<'hosts' | 'sessions'>,
  { id, ...options }: Input<'retry'>,
  call: Call,
): Promise<TaskView> {
  const [view] = await retryAll(services, { ids: [id], ...options }, call);
  return required(view, id);
}

/** All of them or none. */
export async function retryAll(
  services: TaskRecords & Environments & Uses<'hosts' | 'sessions'>,
  { ids, note, checks, agent }: Input<'retryAll'>,
  call: Call,
): Promise<TaskView[]> {
  const env = taskEnvironment(services, call);
  const orders = new Map<string, Order>();
  for (const id of ids) {
    const task = await findTask(services, id);
    if (agent !== undefined) refuseAgent(services, task, agent, env);
    const action: Action = {
      agent,
      kind: 'retry',
      note: note === undefined ? null : keepMessage(services, task, note, call),
      gate: await freshGate(services, call, task, checks),
      payer: payerOfTask(services, task, env, agent),
    };
    orders.set(task.id, { task: task.id, action });
  }
  await reopen(services, call, [...orders.values()]);
  return viewsOf(services, [...orders.keys()]);
}

function refuseAgent(
  services: Uses<'engine' | 'hosts' | 'settings'>,
  task: Task,
  name: string,
  env: Environment,
): void {
  const { id, spec } = task;
  const { adapter } = agentOf(services, task, name, env) ?? {};
  if (spec.attached) throw new Refusal(`heeler did not start the agent of ${id}, and cannot give it to another`);
  if (adapter?.isBoundToTeam && (spec.team === null || spec.sharedDir === null))
    throw new BadInput(`${name} works in its team's directory, and ${id} does not`);
}

export async function check(
  services: TaskRecords & Environments & Uses<'clock' | 'hosts' | 'sessions'>,
  { id }: { id: string },
  call: Call,
): Promise<TaskView> {
  const task = await findTask(services, id);
  await reopen(services, call, [
    { task: task.id, action: { kind: 'check', gate: await freshGate(services, call, task) } },
  ]);
  await untilDelivered(services, call, task);
  return viewOf(services, task);
}

export async function accept(
  services: TaskRecords & Uses<'clock' | 'sessions'>,
  { id }: { id: string },
  call: Call,
): Promise<TaskView> {
  const task = await findTask(services, id);
  await submit(services, call, task, { kind: 'accept' }, await enlistOrchestrator(services, call));
  await untilDelivered(services, call, task);
  return viewOf(services, task);
}

export async function merge(
  services: TaskRecords & Environments & Uses<'clock' | 'hosts' | 'sessions'>,
  { id }: { id: string },
  call: Call,
): Promise<TaskView> {
  const task = await findTask(services, id);
  const revert = await revertInForce(services.database, task);
  if (revert) throw new Refusal(`${task.id} was reverted; \`heeler revert ${revert.id}\` brings it back`);
  await refuseMovedBranch(services, call, task);
  const gate = await freshGate(services, call, task);
  await reopen(services, call, [{ task: task.id, action: { kind: 'merge', gate } }]);
  if (hasEnded(task) || stateOf(task) === 'merging') await untilDelivered(services, call, task);
  return viewOf(services, task);
}

export async function tell(
  services: TaskRecords & Environments & Uses<'hosts'>,
  { id, text }: Input<'tell'>,
  call: Call,
): Promise<Output<'tell'>> {
  const task = await findTask(services, id);
  await submit(services, call, task, { kind: 'tell', text: keepMessage(services, task, text, call) });
  const attempt = runningAttempt(task);
  const isLive = attempt?.role === 'worker' && agentOf(services, task, attempt.agent, {})?.adapter.listens === true;
  return { ...(await viewOf(services, task)), reaches: isLive ? 'running_agent' : 'next_attempt' };
}

async function refuseMovedBranch(services: Uses<'home' | 'hosts'>, call: Call, task: Task): Promise<void> {
  const { id, spec, work, merged } = task;
  if (stateOf(task) !== 'done' || merged || !work?.commit) return;
  const git = new Git(spec.checkout, gitEnvironment(services.home, untied(call.env)));
  const [tip] = isHome(services, task) ? await git.resolve([branchRef(branchOf(id))]) : [];
  // Work that has travelled leaves an older branch behind.
  const hasMoved =
    tip &&
    tip !== work.commit &&
    (spec.remote
      ? await git.isAncestor(work.commit, tip)
      : !(isKept(task, work.commit) && (await git.isAncestor(tip, work.commit))));
  if (hasMoved || (await services.hosts.hasMovedOn(task))) {
    throw new Refusal(
      `${branchOf(id)} has commits that heeler has not checked; merge it by hand, or \`heeler check ${id}\` to take them in`,
    );
  }
}

/** A task that has ended takes the caller's environment for whatever it runs next. */
export async function reopen(
  services: Environments & Uses<'engine' | 'sessions'>,
  call: Call,
  orders: Order[],
): Promise<void> {
  const { vault, engine } = services;
  const owners = await enlistOrchestrator(services, call);
  const isSettled = (id: string): boolean => !engine.fleet.tasks.has(id);
  return exclusively(VAULT_LOCK, async () => {
    const ended = orders.map(({ task }) => task).filter(isSettled);
    const before = ended.map((id) => ({ id, env: vault.environment(id) }));
    vault.keepEnvironment(ended, taskEnvironment(services, call));
    try {
      await engine.submit({ type: 'act', orders, request: call.key, owners, revision: call.revision });
    } finally {
      // What was not reopened keeps what it had.
      for (const { id, env } of before.filter(({ id }) => isSettled(id))) {
        if (env) vault.keepEnvironment([id], env);
        else vault.forget(id);
      }
    }
  });
}

/** Until the task has ended, has gone back to its agent, or waits for a person to clear the way. */
export function untilDelivered(services: Uses<'clock' | 'engine'>, call: Call, task: Task): Promise<void> {
  const { fleet } = services.engine;
  return until(services, call, () => {
    const live = fleet.tasks.get(task.id);
    const state = live && stateOf(live);
    return state === 'merging'
      ? Boolean(fleet.queues.get(queueKey(task))?.blocked)
      : state !== 'checking' && !(state === 'running' && live?.isByHand);
  });
}

export function payerOfTask(
  services: Uses<'engine' | 'hosts' | 'settings'>,
  task: Task,
  env: Environment,
  name = task.spec.agent,
): Payer | null {
  const agent = agentOf(services, task, name, env);
  return agent ? payerOf(agent, task.spec.checkout) : task.payer;
}

/** Null for one that only another host's checkout defines. */
function agentOf(
  services: Uses<'engine' | 'hosts' | 'settings'>,
  task: Task,
  name: string,
  env: Environment,
): Agent | null {
  const config = withFleetAgents(services, services.settings.current(isHome(services, task) ? task.spec.repo : null));
  return !isHome(services, task) && !config.agents[name]?.kind ? null : resolveAgent(config, name, env);
}
