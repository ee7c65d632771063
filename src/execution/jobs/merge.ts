import { existsSync } from 'node:fs';
import { required } from '../../core/errors.ts';
import type { QueueJob, QueueResult } from '../../core/jobs.ts';
import type { MergeQueue } from '../../core/merge/state.ts';
import type { Task } from '../../core/task/task.ts';
import { advance } from '../../platform/git/advance.ts';
import { Git } from '../../platform/git/git.ts';
import { repositoryGone } from '../../platform/git/repository.ts';
import type { Home } from '../../platform/system/home.ts';
import type { JobContext } from './context.ts';
import { candidateRef, integrate } from './integrate.ts';
import { verify } from './verify.ts';

export async function performForBatch(
  context: JobContext,
  queue: MergeQueue,
  batch: Task[],
  job: Exclude<QueueJob, { kind: 'release' }>,
): Promise<QueueResult> {
  if (job.kind === 'verify') return verify(context, job.trial, job.lease);
  const { home } = context.resources;
  const { spec } = context.task;
  const { repository } = context;
  if (!existsSync(repository.cwd)) throw new Error(repositoryGone(spec.checkout));
  if (job.kind === 'integrate') return integrate(context, repository, queue.name, batch);
  const result = await advance(
    { home, repository, checkout: spec.checkout },
    required(spec.target, 'the target'),
    job.from,
    job.to,
  );
  return result.kind === 'advanced' ? { ...result, tasks: carriedTasks(queue) } : result;
}

export async function releaseQueue(home: Home, name: string, gitDir: string): Promise<void> {
  // The repository may have gone.
  await Git.of(home, gitDir, process.env)
    .attempt(['update-ref', '-d', candidateRef(name)])
    .catch(() => {});
}

export function carriedTasks({ candidate }: MergeQueue): string[] {
  return candidate?.landed?.filter(({ work }) => work).map(({ task }) => task) ?? [];
}
