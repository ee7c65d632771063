import type { Decision } from '../decision.ts';
import { isGone, isOpen } from '../hosts/host.ts';
import { newJob } from '../jobs.ts';
import { subjects } from '../notice.ts';
import type { Task } from '../task/task.ts';
import { gitDirOf } from '../task/task.ts';
import { type MergeQueue, queueKey } from './state.ts';

const LARGEST_BATCH = 64;
const IDLE_MS = 1_000;

export function enqueue(decision: Decision, task: Task): void {
  const key = queueKey(task);
  const idle = { waiting: [], batch: [], suspects: 0, candidate: null, blocked: null, job: null, jobsIssued: 0 };
  // No task's id holds a "+".
  const name = `merge+${decision.fleet.queues.size + 1}`;
  const { home, remote } = task.spec;
  const reach = home && remote ? { home, remote, name: task.gate.remote } : undefined;
  const queue = decision.queue(key, { key, name, gitDir: gitDirOf(task), reach, ...idle });
  queue.waiting.push(task.id);
  task.phase = { kind: 'merging', ending: null };
  decision.note(task, 'merging', `waiting to merge into ${task.spec.target}`);
  if (queue.job?.kind === 'release') queue.job.stop = true;
  if (queue.job) return;
  queue.host = task.host;
  startBatch(decision, queue);
}

/** Takes a task out of its queue. False if it is in the running batch, which will let it go when it safely can. */
export function withdraw(decision: Decision, task: Task): boolean {
  const queue = decision.queue(queueKey(task));
  if (queue.batch.includes(task.id)) {
    if (queue.job) queue.job.stop = true;
    return false;
  }
  queue.waiting = queue.waiting.filter((id) => id !== task.id);
  return true;
}

/** Tries all that wait at once or, after a failure, half of the suspects. */
export function startBatch(decision: Decision, queue: MergeQueue): void {
  letOthersPass(decision, queue);
  const size = queue.suspects > 0 ? Math.ceil(queue.suspects / 2) : LARGEST_BATCH;
  const setupOf = (id: string | undefined): string => {
    const task = decision.peek(id ?? '');
    return JSON.stringify([task?.gate.setup, task?.gate.copy, task?.gate.environment, task?.spec.pin]);
  };
  // A batch is checked in one worktree, with one set-up and one environment, on one host.
  const stranger = queue.waiting.slice(0, size).findIndex((id) => setupOf(id) !== setupOf(queue.waiting[0]));
  queue.batch = queue.waiting.splice(0, stranger === -1 ? size : stranger);
  queue.candidate = null;
  const first = decision.peek(queue.batch[0] ?? '');
  if (first) {
    // The host that has checked a task has the tools to check its merge.
    if (first.spec.pin !== undefined || !isOpen(decision.fleet.hosts.get(queue.host ?? ''))) queue.host = first.host;
    queue.job = newJob(queue, { kind: 'integrate' });
  } else {
    queue.suspects = 0;
    queue.job = newJob(queue, { kind: 'release' }, decision.now + IDLE_MS);
    unblock(decision, queue);
  }
}

/** A task that is pinned to a gone host must wait for it, and those behind it need not. */
function letOthersPass(decision: Decision, queue: MergeQueue): void {
  const mustWait = (id: string): boolean => isGone(decision.fleet, decision.peek(id)?.spec.pin);
  const held = queue.waiting.filter(mustWait);
  if (held.length > 0) queue.waiting = [...queue.waiting.filter((id) => !mustWait(id)), ...held];
}

export function unblock(decision: Decision, queue: MergeQueue): void {
  if (queue.blocked !== null) decision.settle({ subject: subjects.queue(queue.key), state: 'closed' });
  queue.blocked = null;
}
