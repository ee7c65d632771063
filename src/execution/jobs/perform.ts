import { join } from 'node:path';
import { messageOf, required } from '../../core/errors.ts';
import type { NoteJob } from '../../core/forge/issue.ts';
import type { NoteResult, QueueJob, QueueResult, ResultFor, ResultOf, TaskResult } from '../../core/jobs.ts';
import type { MergeQueue } from '../../core/merge/state.ts';
import type { Owed } from '../../core/owed.ts';
import type { JobOf, TaskJob } from '../../core/task/phase.ts';
import type { Task } from '../../core/task/task.ts';
import type { Home } from '../../platform/system/home.ts';
import { maskShapes } from '../../platform/system/secrets.ts';
import type { Drivers, TaskLine } from '../drivers/driver.ts';
import { failedAttempt } from '../drivers/process/driver.ts';
import { Away, isAway } from './away.ts';
import { JobContext, type Resources } from './context.ts';
import type { Forges } from './forges.ts';
import { runHooks } from './hooks.ts';
import { performForBatch, releaseQueue } from './merge.ts';
import { publish } from './publish.ts';
import { fetchForPull } from './remotes.ts';
import { save } from './save.ts';
import { verify } from './verify.ts';
import { review, work } from './work.ts';
import { workspaceOf } from './workspace.ts';

/** Does the jobs that tasks, queues and issues owe. */
export interface Performer {
  forTask(job: Owed<TaskJob>, line: TaskLine, abort: AbortSignal): Promise<TaskResult>;
  forQueue(job: Owed<QueueJob>, queue: MergeQueue, batch: Task[], abort: AbortSignal): Promise<QueueResult>;
  forIssue(job: NoteJob): Promise<NoteResult>;
}

type Kind = Exclude<TaskJob['kind'], 'backoff'>;
type JobByKind = { [Each in Kind]: JobOf<Each> };

export function localPerformer(resources: Resources, drivers: Drivers): Performer {
  const onForge = async <Result>(
    { abort }: JobContext,
    act: (forges: Forges) => Promise<Result>,
  ): Promise<Result | ResultOf<'stopped'>> => (abort.aborted ? { kind: 'stopped' } : act(await resources.forges()));
  const byKind: {
    [Each in Kind]: (context: JobContext, job: JobByKind[Each], line: TaskLine) => Promise<ResultFor<Each>>;
  } = {
    prepare: (context) => fetchForPull(context).then(() => workspaceOf(context).prepare()),
    work: (context, _, line) => work(context, line, drivers),
    save: (context, { inspect }) => save(context, inspect),
    verify: (context, { trial, lease }) => verify(context, trial, lease),
    review: (context, { lease }, line) => review(context, lease, line, drivers),
    hooks: runHooks,
    publish: async (context) => (context.abort.aborted ? { kind: 'stopped' } : publish(context)),
    watch: (context, job) => onForge(context, (forges) => forges.watch(context, job)),
    reply: (context, job) => onForge(context, (forges) => forges.reply(context, job)),
    rerun: (context, job) => onForge(context, (forges) => forges.rerun(context, job)),
    land: (context) => onForge(context, (forges) => forges.land(context)),
    release: (context) => workspaceOf(context).release(),
  };
  const perform = <Each extends Kind>(
    kind: Each,
    context: JobContext,
    job: JobByKind[Each],
    line: TaskLine,
  ): Promise<ResultFor<Each>> => byKind[kind](context, job, line);
  return {
    async forTask(job, line, abort) {
      if (job.kind === 'backoff') return { kind: 'waited' };
      return perform(job.kind, new JobContext(resources, job.id, line.latest(), abort), job, line);
    },
    async forQueue(job, queue, batch, abort) {
      if (job.kind !== 'release') {
        const first = required(batch[0], `the batch of ${queue.name}`);
        return performForBatch(new JobContext(resources, job.id, first, abort), queue, batch, job);
      }
      if (abort.aborted) return { kind: 'stopped' };
      await releaseQueue(resources.home, queue.name, queue.gitDir);
      return { kind: 'released' };
    },
    forIssue: async (job) => (await resources.forges()).note(job),
  };
}

/** What the core is told of a job that threw. */
export function errorResult(error: unknown, gitDir: string | null): ResultOf<'error'> {
  const message = maskShapes(messageOf(error));
  return { kind: 'error', message, isAway: error instanceof Away || isAway(message, gitDir) };
}

/** An agent's job that threw counts as a death, so that its processes are ended and its work is saved. */
export async function taskFailure(home: Home, { spec }: Task, job: Owed<TaskJob>, error: unknown): Promise<TaskResult> {
  const isAgent = job.kind === 'work' || job.kind === 'review';
  return isAgent ? failedAttempt(join(home.jobs, job.id), error) : errorResult(error, spec.remote ? null : spec.gitDir);
}
