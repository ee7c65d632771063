import type { Fleet } from '../fleet.ts';
import { queueKey } from '../merge/state.ts';
import type { Context } from '../rules.ts';
import { jobOf } from '../task/phase.ts';
import type { Task } from '../task/task.ts';
import { isGone, isOpen, needOf } from './host.ts';

const HOME_PRIORITY_MS = 1_000;

/** Whether this host may start the task. A task stays on the host with its worktree while that host can run it. */
export function mayTake(fleet: Fleet, task: Task, agent: string, { host, canRun, accountOf, now }: Context): boolean {
  if (host === undefined) return true;
  const holder = task.worktree === null ? undefined : fleet.hosts.get(task.host ?? '');
  const itsAccount = holder?.offer.accounts[agent] ?? agent;
  const isHeldUp = itsAccount !== accountOf(agent) && fleet.accounts.get(itsAccount)?.pause;
  const isUnable = holder?.offer.declines[needOf(task)] !== undefined;
  const owner =
    task.spec.pin ?? (isOpen(holder) && !isHeldUp && !isUnable ? task.host : (preferredHost(fleet, task, now) ?? host));
  return owner === host && isOpen(fleet.hosts.get(host)) && canRun(task, agent);
}

/** The host where a task was added gets the first chance, since it has the `copy` files and the environment. */
function preferredHost(fleet: Fleet, task: Task, now: number): string | undefined {
  const home = fleet.hosts.get(task.spec.home ?? '');
  if (!home || !isOpen(home) || task.attempts.length > 0 || now >= task.createdAt + HOME_PRIORITY_MS) return undefined;
  const running = [...fleet.busy.values()].filter(({ host }) => host === home.name).length;
  return running < home.offer.concurrency && !home.offer.declines[needOf(task)] ? home.name : undefined;
}

/** When a queued task next becomes free to go to any host. */
export function endOfFirstLook(fleet: Fleet, now: number): number[] {
  if (fleet.hosts.size < 2) return [];
  const task = fleet.line.find(({ createdAt }) => now < createdAt + HOME_PRIORITY_MS);
  return task ? [task.createdAt + HOME_PRIORITY_MS] : [];
}

/** The worktree and the conversation stay on the old host. The commits travel through the remote. */
export function moveTo(task: Task, host: string | undefined): void {
  if (task.host !== host) leaveBehind(task);
  task.host = host;
}

export function leaveBehind(task: Task): void {
  task.worktree = null;
  task.conversation = null;
}

export function wantsHost(fleet: Fleet, task: Task): boolean {
  if (jobOf(task)) return isGone(fleet, task.host);
  const { kind } = task.phase;
  return kind === 'merging' ? isGone(fleet, fleet.queues.get(queueKey(task))?.host) : kind === 'queued';
}

/** Why no host can take the task without a person's help, or null if one can. */
export function strandedBy(fleet: Fleet, task: Task): string | null {
  if (fleet.hosts.size === 0 || !wantsHost(fleet, task)) return null;
  const need = needOf(task);
  const reasons: string[] = [];
  for (const { name, isGone, offer } of fleet.hosts.values()) {
    if ((task.spec.pin ?? name) !== name) continue;
    const reason = isGone ? 'it is gone' : offer.declines[need];
    if (reason === undefined) return null;
    reasons.push(`${name}: ${reason}`);
  }
  return reasons.sort().join('; ');
}
