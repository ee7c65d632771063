import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { messageOf } from '../core/errors.ts';
import type { Event } from '../core/events.ts';
import type { Changes } from '../core/fleet.ts';
import type { JobResult, Owed, QueueJob, TaskJob } from '../core/jobs.ts';
import type { MergeQueue } from '../core/merge/queue.ts';
import type { Task } from '../core/task/task.ts';
import type { TaskLine } from '../jobs/liaison.ts';
import { performForQueue, performForTask, resultOfFailure } from '../jobs/perform.ts';
import type { Resources } from '../jobs/scope.ts';
import { remove } from '../system/files.ts';
import type { Engine } from './engine.ts';
import { log } from './log.ts';

const RETRY_MS = 1_000;

type Job = Owed<TaskJob | QueueJob>;

/** An owed job, with the way to do it and to report it. */
interface Duty {
  job: Job;
  perform(abort: AbortSignal): Promise<JobResult>;
  report(result: JobResult): Event;
}

/** These run to their end even under `down --kill`: they are what saves the work of the agents that it ends. */
const SAVING: Job['kind'][] = ['save', 'release'];

/** Does each job that the state says is owed, and reports its result to the core. */
export class Runner {
  private readonly running = new Map<string, { job: Job; abort: AbortController; done: Promise<void> }>();
  private isHalting = false;

  constructor(
    private readonly engine: Engine,
    private readonly resources: Resources,
  ) {}

  /** Starts the jobs of these tasks and queues that are not running, and passes on any order to stop. */
  sync({ tasks, queues }: Pick<Changes, 'tasks' | 'queues'>): void {
    for (const task of tasks) if (task.job) this.ensure(this.taskDuty(task, task.job));
    for (const queue of queues) if (queue.job) this.ensure(this.queueDuty(queue, queue.job));
  }

  /** Ends all agents, set-ups and checks, and resolves when their work is saved. The next daemon takes them up again. */
  async halt(): Promise<void> {
    this.isHalting = true;
    for (const { job, abort } of this.running.values()) if (job.kind !== 'save') abort.abort();
    while (this.running.size > 0) await Promise.all([...this.running.values()].map(({ done }) => done));
  }

  private taskDuty(task: Task, job: Owed<TaskJob>): Duty {
    const address = { task: task.id, job: job.id };
    const line: TaskLine = {
      latest: () => this.engine.fleet.tasks.get(task.id) ?? task,
      report: (progress) => this.engine.submit({ type: 'progress', ...address, progress }),
    };
    return {
      job,
      perform: (abort) => performForTask(this.resources, job, line, abort),
      report: (result) => ({ type: 'task_result', ...address, result }),
    };
  }

  private queueDuty(queue: MergeQueue, job: Owed<QueueJob>): Duty {
    const batch = (): Task[] => queue.batch.flatMap((id) => this.engine.fleet.tasks.get(id) ?? []);
    return {
      job,
      perform: (abort) => performForQueue(this.resources, job, queue, batch(), abort),
      report: (result) => ({ type: 'queue_result', queue: queue.key, job: job.id, result }),
    };
  }

  private ensure(duty: Duty): void {
    const { job } = duty;
    const known = this.running.get(job.id);
    if (!known && this.isHalting && (!SAVING.includes(job.kind) || job.notBefore > Date.now())) return;
    const abort = known?.abort ?? new AbortController();
    if (job.stop) abort.abort();
    const done = known?.done ?? this.execute(duty, abort.signal).finally(() => this.running.delete(job.id));
    this.running.set(job.id, { job, abort, done });
  }

  private async execute(duty: Duty, abort: AbortSignal): Promise<void> {
    const { job } = duty;
    const wait = job.notBefore - Date.now();
    if (wait > 0) await sleep(wait, null, { signal: abort }).catch(() => {});
    const result = await this.resultOf(duty, abort);

    // A set-up or a check that the halt cut short has found nothing out. It stays owed, and starts afresh next time.
    const isCutShort = this.isHalting && ['prepared', 'verified', 'stopped', 'waited'].includes(result.kind);
    while (!isCutShort && !(await this.tryToReport(duty.report(result)))) await sleep(RETRY_MS);
    await remove(join(this.resources.home.jobs, job.id)).catch((error) => log(messageOf(error)));
  }

  private async resultOf({ job, perform }: Duty, abort: AbortSignal): Promise<JobResult> {
    for (;;) {
      try {
        return await perform(abort);
      } catch (error) {
        // A locked database is no fault of the job's. Nor is a full disk, which has a notice of its own.
        const isLocked = /database is locked/.test(messageOf(error));
        const isDiskFull = this.engine.context().lowDisk !== null;
        if (!(isLocked || isDiskFull) || abort.aborted) return resultOfFailure(this.resources, job, error);
        do await sleep(RETRY_MS);
        while (isDiskFull && this.engine.context().lowDisk && !abort.aborted);
      }
    }
  }

  private async tryToReport(event: Event): Promise<boolean> {
    try {
      // An agent's raw output goes with its job, so what the audit took from it is stored first.
      if (event.type === 'task_result' && event.result.kind === 'ran') await this.resources.audit.flush();
      await this.engine.submit(event);
      return true;
    } catch (error) {
      log(`a result waits to be stored: ${messageOf(error)}`);
      return false;
    }
  }
}
