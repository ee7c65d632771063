import { EventEmitter } from 'node:events';
import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { messageOf } from '../core/errors.ts';
import type { Event } from '../core/events.ts';
import type { Changes } from '../core/fleet.ts';
import type { NoteJob } from '../core/forge/issue.ts';
import type { NoteResult, QueueJob, QueueResult, TaskResult } from '../core/jobs.ts';
import type { MergeQueue } from '../core/merge/state.ts';
import type { Owed } from '../core/owed.ts';
import { jobOf, type TaskJob } from '../core/task/phase.ts';
import type { Task } from '../core/task/task.ts';
import type { TaskLine } from '../execution/drivers/driver.ts';
import type { Resources } from '../execution/jobs/context.ts';
import { errorResult, type Performer, taskFailure } from '../execution/jobs/perform.ts';
import { Unavailable } from '../platform/store/store.ts';
import { log } from '../platform/system/log.ts';
import type { Engine } from './engine.ts';

const RETRY_MS = 1_000;

type Job = Owed<TaskJob | QueueJob | NoteJob>;

type Report = Extract<Event, { type: 'task_result' | 'queue_result' | 'note_result' }>;

/** An owed job, with the way to do it. */
interface OwedJob {
  /** The task's id, the queue's name, or a name for the task's issue. */
  owner: string;
  job: Job;
  perform(abort: AbortSignal): Promise<Report>;
  /** What is reported if `perform` throws. */
  fail(error: unknown): Promise<Report>;
}

/** These run to their end even under `down --kill`: they are what saves the work of the agents that it ends. */
const SAVING: Job['kind'][] = ['save', 'release'];

/** Does each job that the state says is owed, and reports its result to the core. */
export class Runner {
  private readonly running = new Map<string, { job: Job; abort: AbortController; done: Promise<void> }>();
  /** The latest job that was started for each owner. */
  private readonly latest = new Map<string, string>();
  private readonly changed = new EventEmitter();
  private isHalting = false;

  constructor(
    private readonly engine: Engine,
    private readonly resources: Pick<Resources, 'audit' | 'clock' | 'home' | 'logs'>,
    private readonly performer: Performer,
    /** This daemon does the jobs of that host. */
    private readonly host: string | undefined,
  ) {}

  /** Starts the jobs that these tasks and queues now owe here, and stops those that they no longer do. */
  sync({ tasks, queues }: Pick<Changes, 'tasks' | 'queues'>): void {
    const { fleet } = this.engine;
    for (const { id } of tasks) {
      const task = fleet.tasks.get(id);
      this.changed.emit(`task ${id}`);
      const job = jobOf(task);
      this.follow(id, task && job && task.host === this.host ? this.owedByTask(task, job) : null);
    }
    for (const { key, name } of queues) {
      const queue = fleet.queues.get(key);
      this.follow(name, queue?.job && queue.host === this.host ? this.owedByQueue(queue, queue.job) : null);
    }
    for (const { job, host } of fleet.ledger.issueNotes?.due ?? [])
      if (host === this.host) this.ensure(this.owedToIssue(job));
  }

  get isIdle(): boolean {
    return this.running.size === 0;
  }

  /** Ends all agents, set-ups and checks, and resolves when their work is saved. The next daemon takes them up again. */
  async halt(): Promise<void> {
    this.isHalting = true;
    for (const { job, abort } of this.running.values()) if (job.kind !== 'save') abort.abort();
    while (this.running.size > 0) await Promise.all([...this.running.values()].map(({ done }) => done));
  }

  private follow(owner: string, owed: OwedJob | null): void {
    const earlier = this.latest.get(owner);
    // One that is still at work was given up for lost while this host was away.
    if (earlier !== undefined && earlier !== owed?.job.id) this.running.get(earlier)?.abort.abort();
    if (owed) this.ensure(owed);
  }

  private owedByTask(task: Task, job: Owed<TaskJob>): OwedJob {
    const address = { task: task.id, job: job.id };
    const line: TaskLine = {
      latest: () => {
        const latest = this.engine.fleet.tasks.get(task.id);
        return latest && jobOf(latest)?.id === job.id ? latest : task;
      },
      onChange: (listener) => {
        this.changed.on(`task ${task.id}`, listener);
        return () => this.changed.off(`task ${task.id}`, listener);
      },
      report: (progress) => this.engine.submit({ type: 'progress', ...address, progress }),
    };
    const report = (result: TaskResult): Report => ({ type: 'task_result', ...address, result });
    return {
      owner: task.id,
      job,
      perform: (abort) => this.performer.forTask(job, line, abort).then(report),
      fail: (error) => taskFailure(this.resources.home, task, job, error).then(report),
    };
  }

  private owedByQueue(queue: MergeQueue, job: Owed<QueueJob>): OwedJob {
    const batch = (): Task[] => queue.batch.flatMap((id) => this.engine.fleet.tasks.get(id) ?? []);
    const report = (result: QueueResult): Report => ({ type: 'queue_result', queue: queue.key, job: job.id, result });
    return {
      owner: queue.name,
      job,
      perform: (abort) => this.performer.forQueue(job, queue, batch(), abort).then(report),
      fail: async (error) => report(errorResult(error, queue.reach ? null : queue.gitDir)),
    };
  }

  private owedToIssue(job: Owed<NoteJob>): OwedJob {
    const report = (result: NoteResult): Report => ({ type: 'note_result', job: job.id, result });
    return {
      owner: `issue+${job.task}`,
      job,
      perform: () => this.performer.forIssue(job).then(report),
      fail: async (error) => report(errorResult(error, null)),
    };
  }

  private ensure(owed: OwedJob): void {
    const { job } = owed;
    const known = this.running.get(job.id);
    if (!known && this.isHalting && (!SAVING.includes(job.kind) || job.notBefore > this.resources.clock.now())) return;
    const abort = known?.abort ?? new AbortController();
    if (job.stop) abort.abort();
    const done = known?.done ?? this.execute(owed, abort.signal).finally(() => this.forget(owed));
    this.running.set(job.id, { job, abort, done });
    this.latest.set(owed.owner, job.id);
  }

  private forget({ owner, job }: OwedJob): void {
    this.running.delete(job.id);
    if (this.latest.get(owner) === job.id) this.latest.delete(owner);
  }

  private async execute(owed: OwedJob, abort: AbortSignal): Promise<void> {
    const { job } = owed;
    const wait = job.notBefore - this.resources.clock.now();
    if (wait > 0) await this.resources.clock.sleep(wait, abort);
    const report = await this.reportOf(owed, abort);

    // A set-up or a check that the halt cut short has found nothing out. It stays owed, and starts afresh next time.
    const isCutShort = this.isHalting && ['prepared', 'verified', 'stopped', 'waited'].includes(report.result.kind);
    while (!isCutShort && !(await this.tryToReport(report))) await this.resources.clock.sleep(RETRY_MS);
    try {
      // Not through the trash: raw output is unmasked, and must not outlast its run.
      rmSync(join(this.resources.home.jobs, job.id), { recursive: true, force: true });
    } catch (error) {
      log(messageOf(error));
    }
  }

  private async reportOf({ perform, fail }: OwedJob, abort: AbortSignal): Promise<Report> {
    for (;;) {
      try {
        return await perform(abort);
      } catch (error) {
        // A database that is down or locked is no fault of the job's. Nor is a full disk, which has a notice of its own.
        const isLocked = error instanceof Unavailable || /database is locked/.test(messageOf(error));
        const isDiskFull = this.engine.context().lowDisk !== null;
        if (!(isLocked || isDiskFull) || abort.aborted) return fail(error);
        if (isLocked) this.engine.health.noteFault(error);
        do await this.resources.clock.sleep(RETRY_MS);
        while (isDiskFull && this.engine.context().lowDisk && !abort.aborted);
      }
    }
  }

  private async tryToReport(event: Event): Promise<boolean> {
    try {
      // An agent's raw output goes with its job, so what the audit took from it is stored first.
      if (event.type === 'task_result' && event.result.kind === 'ran') await this.resources.audit.flush();
      await this.resources.logs.flush();
      await this.engine.submit(event);
      return true;
    } catch (error) {
      this.engine.health.noteFault(error);
      log(`a result waits to be stored: ${messageOf(error)}`);
      return false;
    }
  }
}
