import { join } from 'node:path';
import { messageOf } from '../../core/errors.ts';
import type { JobResult, QueueJob } from '../../core/jobs.ts';
import type { MergeQueue } from '../../core/merge/state.ts';
import type { Owed } from '../../core/owed.ts';
import type { Task, TaskJob } from '../../core/task/task.ts';
import { maskShapes } from '../../platform/system/secrets.ts';
import { failedAttempt } from './agent.ts';
import { attend } from './attend.ts';
import { type Resources, Scope } from './context.ts';
import { performForBatch, releaseQueue } from './merge.ts';
import type { TaskLine } from './progress-reporter.ts';
import { publish } from './publish.ts';
import { save } from './save.ts';
import { verifyTask } from './verify.ts';
import { review, work } from './work.ts';
import { workspaceOf } from './workspace.ts';

export async function performForTask(
  resources: Resources,
  job: Owed<TaskJob>,
  line: TaskLine,
  abort: AbortSignal,
): Promise<JobResult> {
  if (job.kind === 'backoff') return { kind: 'waited' };
  const scope = new Scope(resources, job.id, line.latest(), abort);
  switch (job.kind) {
    case 'prepare':
      return workspaceOf(scope).prepare();
    case 'work':
      return scope.task.spec.attached ? attend(scope, line) : work(scope, line);
    case 'save':
      return save(scope, job.inspect);
    case 'verify':
      return verifyTask(scope, job.commit, job.checks);
    case 'review':
      return review(scope, line);
    case 'publish':
      return abort.aborted ? { kind: 'stopped' } : publish(scope);
    case 'release':
      await workspaceOf(scope).release();
      return { kind: 'released' };
  }
}

export async function performForQueue(
  resources: Resources,
  job: Owed<QueueJob>,
  queue: MergeQueue,
  batch: Task[],
  abort: AbortSignal,
): Promise<JobResult> {
  if (job.kind !== 'release')
    return performForBatch(new Scope(resources, job.id, batch[0] as Task, abort), queue, batch, job);
  if (abort.aborted) return { kind: 'stopped' };
  await releaseQueue(resources.home, queue.name, queue.gitDir);
  return { kind: 'released' };
}

/** What the core is told of a job that threw. */
export async function resultOfFailure(
  resources: Resources,
  job: Owed<TaskJob | QueueJob>,
  error: unknown,
): Promise<JobResult> {
  if (job.kind === 'work' || job.kind === 'review') return failedAttempt(join(resources.home.jobs, job.id), error);
  return { kind: 'error', message: maskShapes(messageOf(error)) };
}
