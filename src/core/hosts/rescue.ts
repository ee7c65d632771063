import { Capacity } from '../capacity.ts';
import type { Death } from '../death.ts';
import type { Decision } from '../decision.ts';
import { required } from '../errors.ts';
import { isForgeJob } from '../forge/pull.ts';
import { newJob, renew } from '../jobs.ts';
import { onQueueResult } from '../merge/batch.ts';
import type { MergeQueue } from '../merge/state.ts';
import { announce } from '../task/ending.ts';
import { clearOverdue } from '../task/overdue.ts';
import { endingOf, jobOf, roleOf } from '../task/phase.ts';
import { recover } from '../task/recovery.ts';
import { requeue, saveForGate } from '../task/steps.ts';
import { runningAttempt, type Task } from '../task/task.ts';
import { isGone } from './host.ts';
import { leaveBehind, mayTake, moveTo } from './placement.ts';

/** Takes over one job of a host that is gone, and returns whether there was one. A late result is ignored. */
export function rescue(decision: Decision): boolean {
  const { fleet } = decision;
  if (![...fleet.hosts.values()].some((host) => host.isGone)) return false;
  for (const task of fleet.owing.values()) if (isGone(fleet, task.host) && rescueTask(decision, task)) return true;
  for (const queue of fleet.queues.values()) if (isGone(fleet, queue.host) && rescueQueue(decision, queue)) return true;
  return false;
}

function rescueTask(decision: Decision, seen: Task): boolean {
  const job = required(jobOf(seen), `the job of ${seen.id}`);
  const ending = endingOf(seen);
  // A pinned task cannot run elsewhere, so it waits for its host to return.
  if (seen.spec.pin !== undefined && !ending) return false;
  const isPushed = ['verify', 'hooks', 'publish'].includes(job.kind) || (job.kind === 'save' && isReopened(seen));
  if (!ending && (isPushed || isForgeJob(job))) return adopt(decision, seen);

  const task = decision.task(seen.id);
  const attempt = task.attempts.at(-1);
  if (attempt) clearOverdue(decision, task, attempt);
  if (attempt && runningAttempt(task)) attempt.endedAt = decision.now;
  if (task.spec.pin === undefined) leaveBehind(task);
  if (job.kind !== 'backoff') decision.note(task, 'host_gone', `the host ${task.host} is gone`);
  if (ending) announce(decision, task, ending);
  else if (job.kind === 'backoff' || job.kind === 'prepare' || !attempt) requeue(task, roleOf(task));
  else {
    attempt.death ??= loss(decision, task, attempt.agent);
    // The agent is not to blame, so its breaker must not count this.
    attempt.working = true;
    recover(decision, task, false);
  }
  return true;
}

/** Whether a person retried or accepted the task, and no agent has worked on it since. */
export function isReopened({ overall, attempts, retriedAt }: Task): boolean {
  return overall === 'ACCEPTED' || attempts.every(({ startedAt }) => startedAt < retriedAt);
}

function loss(decision: Decision, task: Task, agent: string): Death {
  decision.count(task, 'cause process_gone', 1, agent);
  return { cause: 'process_gone', evidence: `the host ${task.host} stopped answering` };
}

/** Moves pushed work to this host, where it only needs to be checked. */
function adopt(decision: Decision, seen: Task): boolean {
  const { fleet, context } = decision;
  const needsRoom = seen.phase.kind !== 'in_review';
  if (!mayTake(fleet, seen, seen.spec.agent, context) || (needsRoom && new Capacity(fleet, context).isFull()))
    return false;
  const task = decision.task(seen.id);
  decision.note(task, 'host_gone', `the host ${task.host} is gone, and ${context.host} goes on`);
  moveTo(task, context.host);
  const survey = task.phase.kind === 'checking' ? task.phase.evidence.survey : undefined;
  // Only the host that made the commits for the later trials has them.
  if (survey?.oldTests || survey?.oldCode) saveForGate(task);
  else renew(task, required(jobOf(task), `the job of ${task.id}`));
  return true;
}

function rescueQueue(decision: Decision, { key, job, batch, waiting }: MergeQueue): boolean {
  if (!job) return false;
  const tasks = [...batch, ...waiting].flatMap((id) => decision.peek(id) ?? []);
  // Skip tasks that are pinned to a gone host, so that they do not block the queue.
  const first = tasks.find(({ spec }) => !isGone(decision.fleet, spec.pin)) ?? tasks[0];
  const isCalledOff = job.stop && job.kind !== 'advance' && job.kind !== 'release';
  const isAble = first && mayTake(decision.fleet, { ...first, worktree: null }, first.spec.agent, decision.context);
  if (first && !isAble && !isCalledOff) return false;
  const queue = decision.queue(key);
  if (isAble) queue.host = decision.context.host;
  // Repeat the job, since only the remote knows whether the last push arrived.
  if (job.kind === 'advance') queue.job = { ...newJob(queue, job), stop: job.stop };
  else onQueueResult(decision, queue, { kind: job.kind === 'release' ? 'released' : 'moved' });
  return true;
}
