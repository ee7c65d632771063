import type { TaskRecords, Uses } from '../../../app/operations/services.ts';
import type { Changes } from '../../../core/fleet.ts';
import { NOBODY } from '../../../core/notice.ts';
import { endingOf, stateOf } from '../../../core/task/phase.ts';
import type { Task } from '../../../core/task/task.ts';
import type { AuditRow } from '../../../platform/audit/trail.ts';
import type { Layout } from '../../../platform/config/marker-layout.ts';
import { type Database, inBatches } from '../../../platform/store/tables.ts';
import { tasksOfRows } from '../../../platform/store/tasks.ts';
import type { Folder } from '../folder.ts';
import { nameOf } from '../names.ts';
import type { RetryQueue } from '../retry-queue.ts';
import { isKnown, type TaskSnapshot } from '../task-snapshot.ts';
import { showCounters } from './counters.ts';
import { Logs } from './logs.ts';
import { hasFailed, showFailure, showMarkers } from './markers.ts';
import { NoticeSteps } from './notices.ts';
import { showPrompt } from './prompts.ts';
import { completeReport } from './report.ts';
import { Timers } from './timers.ts';

/** A delivery by another host raises no event here, so notices are also polled. */
const SWEEP_NOTICES_MS = 10_000;

/** Listens for changes to tasks, and writes the files that show them. */
export class Mirror {
  readonly logs: Logs;
  readonly timers: Timers;
  latestDeath = 0;
  private readonly notices: NoticeSteps;
  /** Tasks as a failure left them, since the next attempt may be over before it is shown. */
  private readonly failures = new Map<string, Task[]>();
  private readonly cleanups: (() => void)[] = [];
  private noticesReadAt = Date.now();

  constructor(
    private readonly services: TaskRecords & Uses<'audit' | 'bulletin' | 'settings'>,
    private readonly layout: Layout,
    private readonly folder: Folder,
    private readonly retryQueue: RetryQueue,
    deathsUntil: number,
  ) {
    this.logs = new Logs(layout, deathsUntil);
    this.timers = new Timers(layout.timers);
    this.notices = new NoticeSteps(services.database);
  }

  /** Returns the ids whose files the previous daemon may have left outdated. */
  async start(): Promise<string[]> {
    const { engine, audit, bulletin } = this.services;
    const unfinished = [...(await this.notices.resume()), ...this.timers.open()];
    const onDispatched = (task: Task, prompt: () => string): void =>
      void this.retryQueue.attempt([], async () => showPrompt(this.layout, task, prompt()));
    const onDelivered = (seqs: number[]): void => {
      this.notices.delivered(seqs);
      this.retryQueue.wake();
    };
    bulletin.on('dispatched', onDispatched).on('delivered', onDelivered);
    audit.onStored = (rows, transaction) => this.showAudit(rows, transaction);
    this.cleanups.push(
      engine.onChange((changes) => this.onChange(changes)),
      () => bulletin.off('dispatched', onDispatched).off('delivered', onDelivered),
    );
    return unfinished;
  }

  stop(): void {
    this.services.audit.onStored = null;
    for (const cleanup of this.cleanups) cleanup();
  }

  sweep(): void {
    if (this.areNoticesDue()) this.retryQueue.wake();
  }

  /** Logs the steps that notices have taken, and puts their tasks in the retry queue. */
  async catchUp(): Promise<void> {
    const isAll = this.areNoticesDue();
    if (isAll) this.noticesReadAt = Date.now();
    for (const steps of inBatches(await this.notices.take(isAll))) {
      const tasks = await tasksOfRows(this.services.database, steps);
      for (const { task_id, text } of steps) {
        const task = tasks.get(task_id);
        this.logs.step(task ? nameOf(task) : 'heeler', text);
        if (task_id !== null) this.retryQueue.add(task_id);
      }
    }
  }

  showFailure({ id, task }: TaskSnapshot): void {
    for (const failed of this.failures.get(id) ?? (task && hasFailed(task) ? [task] : [])) {
      showFailure(this.folder, failed);
      showCounters(this.layout, failed);
    }
    this.failures.delete(id);
  }

  /** A marker comes last, so that whoever sees it finds the report and the timer complete. */
  async show(snapshots: TaskSnapshot[]): Promise<void> {
    const { retryQueue, layout, services } = this;
    const language = services.settings.current(null).files?.language ?? 'en';
    // Reports, timers and logs are not written for work from before heeler was started.
    const recent = snapshots.filter(isKnown).filter(({ task }) => !task.owners.includes(NOBODY));
    const tasks = recent.map(({ task }) => task);
    for (const task of tasks) {
      await retryQueue.attempt([task.id], async () => showCounters(layout, task));
      this.latestDeath = Math.max(this.latestDeath, this.logs.addDeaths(task));
      if (task.attempts.length > 0 && (stateOf(task) === 'done' || stateOf(task) === 'escalated'))
        await retryQueue.attempt([task.id], () => completeReport(layout, services.audit, task, language));
    }
    await retryQueue.attempt([], async () => this.logs.flush());
    await retryQueue.attempt(
      tasks.map(({ id }) => id),
      async () => this.timers.show(tasks),
    );
    for (const snapshot of snapshots.filter(isKnown))
      await retryQueue.attempt([snapshot.id], async () => showMarkers(this.folder, snapshot));
  }

  private areNoticesDue(): boolean {
    return Math.abs(Date.now() - this.noticesReadAt) >= SWEEP_NOTICES_MS;
  }

  private onChange({ tasks, journal, notices, settled }: Changes): void {
    for (const entry of journal.filter(({ type }) => type === 'failed')) {
      const task = tasks.find(({ id }) => id === entry.task);
      if (!task) continue;
      this.failures.set(task.id, [...(this.failures.get(task.id) ?? []), task]);
      this.logs.step(nameOf(task), entry.text);
    }
    for (const task of tasks) if (task.attempts.length > 0 || endingOf(task)) this.retryQueue.add(task.id);
    this.notices.written(notices.map(({ seq }) => seq));
    if (settled.length > 0) this.noticesReadAt = 0;
    if (settled.length + notices.length > 0) this.retryQueue.wake();
  }

  private async showAudit(rows: AuditRow[], transaction: Database): Promise<void> {
    const tasks = await tasksOfRows(transaction, rows);
    for (const row of rows) this.logs.addAudit(row, tasks.get(row.task_id));
    await this.retryQueue.attempt([], async () => this.logs.flush());
  }
}
