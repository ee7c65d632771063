import { join } from 'node:path';
import { messageOf } from '../../core/errors.ts';
import type { QueueJob, QueueResult, ResultOf, TaskResult } from '../../core/jobs.ts';
import type { MergeQueue } from '../../core/merge/state.ts';
import type { Owed } from '../../core/owed.ts';
import type { TaskJob } from '../../core/task/phase.ts';
import type { Task } from '../../core/task/task.ts';
import { maskShapes } from '../../platform/system/secrets.ts';
import { attend } from '../drivers/attached.ts';
import { failedAttempt } from '../drivers/process/driver.ts';
import type { TaskLine } from '../drivers/progress-reporter.ts';
import { JobContext, type Resources } from './context.ts';
import { performForBatch, releaseQueue } from './merge.ts';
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
): Promise<TaskResult> {
  if (job.kind === 'backoff') return { kind: 'waited' };
  const context = new JobContext(resources, job.id, line.latest(), abort);
  switch (job.kind) {
    case 'prepare':
      return workspaceOf(context).prepare();
    case 'work':
      return context.task.spec.attached ? attend(context, line) : work(context, line);
    case 'save':
      return save(context, job.inspect);
    case 'verify':
      return verifyTask(context, job.commit, job.checks);
    case 'review':
      return review(context, line);
    case 'publish':
      return abort.aborted ? { kind: 'stopped' } : publish(context);
    case 'release':
      await workspaceOf(context).release();
      return { kind: 'released' };
  }
}

export async function performForQueue(
  resources: Resources,
  job: Owed<QueueJob>,
  queue: MergeQueue,
  batch: Task[],
  abort: AbortSignal,
): Promise<QueueResult> {
  if (job.kind !== 'release')
    return performForBatch(new JobContext(resources, job.id, batch[0] as Task, abort), queue, batch, job);
  if (abort.aborted) return { kind: 'stopped' };
  await releaseQueue(resources.home, queue.name, queue.gitDir);
  return { kind: 'released' };
}

/** What the core is told of a job that threw. */
export function errorResult(error: unknown): ResultOf<'error'> {
  return { kind: 'error', message: maskShapes(messageOf(error)) };
}

/** An agent's job that threw counts as a death, so that its processes are ended and its work is saved. */
export async function taskFailure(resources: Resources, job: Owed<TaskJob>, error: unknown): Promise<TaskResult> {
  const isAgent = job.kind === 'work' || job.kind === 'review';
  return isAgent ? failedAttempt(join(resources.home.jobs, job.id), error) : errorResult(error);
}
