import { LIMITS } from '../../contract/limits.ts';
import { BadInput, Refusal } from '../../core/errors.ts';
import type { Action, Order } from '../../core/events.ts';
import { branchOf } from '../../core/ids.ts';
import { queueKey } from '../../core/merge/state.ts';
import { isKept } from '../../core/task/leftovers.ts';
import { hasEnded, stateOf } from '../../core/task/phase.ts';
import { type Payer, runningAttempt, type Task } from '../../core/task/task.ts';
import { type Agent, resolveAgent } from '../../execution/agents/resolve.ts';
import { branchRef, Git, gitEnvironment } from '../../platform/git/git.ts';
import { untied } from '../../platform/system/environment.ts';
import type { Environment } from '../../platform/system/home.ts';
import { exclusively } from '../../platform/system/locks.ts';
import { VAULT_LOCK } from './admission.ts';
import { type Call, type Daemon, findTask, isHome, maskOf, taskEnvironment } from './call.ts';
import { freshGate } from './gate.ts';
import { withFleetAgents } from './hosts.ts';
import { enlistOrchestrator } from './orchestrator.ts';
import type { TaskView } from './views.ts';
import { until, untilSettled, viewsOf } from './wait.ts';

/** Whoever sets a task going again is given as its `owners`, to be woken when it ends. */
export async function submit(
  daemon: Daemon,
  call: Call,
  { id }: Task,
  action: Action,
  owners?: string[],
): Promise<void> {
  await daemon.engine.submit({ type: 'act', orders: [{ task: id, action }], request: call.key, owners });
}

export async function viewOf(daemon: Daemon, { id }: Task): Promise<TaskView> {
  return (await viewsOf(daemon, [id]))[0] as TaskView;
}

/** Returns once its processes are gone and its work is saved. */
export async function cancel(daemon: Daemon, { id }: { id: string }, call: Call): Promise<TaskView> {
  const task = await findTask(daemon, id);
  await submit(daemon, call, task, { kind: 'cancel' });
  await untilSettled(daemon, call, [task.id]);
  return viewOf(daemon, task);
}

interface RetryOptions {
  note?: string;
  checks?: string[];
}

export async function retry(
  daemon: Daemon,
  { id, ...options }: RetryOptions & { id: string },
  call: Call,
): Promise<TaskView> {
  return (await retryAll(daemon, { ids: [id], ...options }, call))[0] as TaskView;
}

/** All of them or none. */
export async function retryAll(
  daemon: Daemon,
  { ids, note, checks }: RetryOptions & { ids: string[] },
  call: Call,
): Promise<TaskView[]> {
  const env = taskEnvironment(daemon, call);
  const orders = new Map<string, Order>();
  for (const id of ids) {
    const task = await findTask(daemon, id);
    const action: Action = {
      kind: 'retry',
      note: note === undefined ? null : message(daemon, task, note, call),
      gate: await freshGate(daemon, call, task, checks),
      payer: payerOf(daemon, task, env),
    };
    orders.set(task.id, { task: task.id, action });
  }
  await reopen(daemon, call, [...orders.values()]);
  return viewsOf(daemon, [...orders.keys()]);
}

export async function accept(daemon: Daemon, { id }: { id: string }, call: Call): Promise<TaskView> {
  const task = await findTask(daemon, id);
  await submit(daemon, call, task, { kind: 'accept' }, await enlistOrchestrator(daemon, call));
  await untilDelivered(daemon, call, task);
  return viewOf(daemon, task);
}

export async function merge(daemon: Daemon, { id }: { id: string }, call: Call): Promise<TaskView> {
  const task = await findTask(daemon, id);
  await refuseMovedBranch(daemon, call, task);
  const gate = await freshGate(daemon, call, task);
  await reopen(daemon, call, [{ task: task.id, action: { kind: 'merge', gate } }]);
  if (hasEnded(task) || stateOf(task) === 'merging') await untilDelivered(daemon, call, task);
  return viewOf(daemon, task);
}

export async function tell(
  daemon: Daemon,
  { id, text }: { id: string; text: string },
  call: Call,
): Promise<{ task: TaskView; isLive: boolean }> {
  const task = await findTask(daemon, id);
  await submit(daemon, call, task, { kind: 'tell', text: message(daemon, task, text, call) });
  const attempt = runningAttempt(task);
  const isLive = attempt?.role === 'worker' && agentOf(daemon, task, attempt.agent, {})?.adapter.listens === true;
  return { task: await viewOf(daemon, task), isLive };
}

async function refuseMovedBranch(daemon: Daemon, call: Call, task: Task): Promise<void> {
  const { id, spec, work, merged } = task;
  if (stateOf(task) !== 'done' || merged || !work?.commit) return;
  const git = new Git(spec.checkout, gitEnvironment(daemon.home, untied(call.env)));
  const [tip] = isHome(daemon, task) ? await git.resolve([branchRef(branchOf(id))]) : [];
  // Work that has travelled leaves an older branch behind.
  const hasMoved =
    tip &&
    tip !== work.commit &&
    (spec.remote
      ? await git.isAncestor(work.commit, tip)
      : !(isKept(task, work.commit) && (await git.isAncestor(tip, work.commit))));
  if (hasMoved || (await daemon.cluster?.hasMovedOn(task))) {
    throw new Refusal(
      `${branchOf(id)} has commits that heeler has not checked; merge it by hand, or \`heeler retry ${id}\` to take them in`,
    );
  }
}

/** A task that has ended takes the caller's environment for whatever it runs next. */
async function reopen(daemon: Daemon, call: Call, orders: Order[]): Promise<void> {
  const { vault, engine } = daemon;
  const owners = await enlistOrchestrator(daemon, call);
  const isSettled = (id: string): boolean => !engine.fleet.tasks.has(id);
  return exclusively(VAULT_LOCK, async () => {
    const ended = orders.map(({ task }) => task).filter(isSettled);
    const before = ended.map((id) => ({ id, env: vault.environment(id) }));
    vault.keepEnvironment(ended, taskEnvironment(daemon, call));
    try {
      await engine.submit({ type: 'act', orders, request: call.key, owners });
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
function untilDelivered(daemon: Daemon, call: Call, task: Task): Promise<void> {
  const { fleet } = daemon.engine;
  return until(daemon, call, () => {
    const live = fleet.tasks.get(task.id);
    const state = live && stateOf(live);
    return state === 'merging' ? Boolean(fleet.queues.get(queueKey(task))?.blocked) : state !== 'checking';
  });
}

export function payerOf(daemon: Daemon, task: Task, env: Environment): Payer | null {
  const agent = agentOf(daemon, task, task.spec.agent, env);
  return agent ? agent.adapter.payer(agent.env) : task.payer;
}

/** Null for one that only another host's checkout defines. */
function agentOf(daemon: Daemon, task: Task, name: string, env: Environment): Agent | null {
  const config = withFleetAgents(daemon, daemon.settings.current(isHome(daemon, task) ? task.spec.repo : null));
  return daemon.cluster && !config.agents[name]?.kind ? null : resolveAgent(config, name, env);
}

export function message(daemon: Daemon, task: Task, text: string, call: Call): string {
  if (text.trim() === '') throw new BadInput('the message is empty');
  // Claude Code passes no more than 10,000 characters from a hook to its model.
  if (text.length > LIMITS.messageCharacters)
    throw new BadInput('the message is too long: the limit is 8,000 characters');
  return maskOf(daemon, call, task.id)(text);
}
