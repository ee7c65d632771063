import type { Death } from '../../core/death.ts';
import { messageOf } from '../../core/errors.ts';
import { duration } from '../../core/text/format.ts';
import type { SessionMonitor } from '../../execution/drivers/session-monitor.ts';
import type { JobContext } from '../../execution/jobs/context.ts';
import { isStillRunning } from '../../execution/runs/process-table.ts';
import type { AgentProcess, Session } from '../../execution/sessions/sessions.ts';
import { userHome } from '../../platform/system/home.ts';
import { LAST_MESSAGE_MS } from './finishing.ts';
import { awaitRecord, deathIn } from './history.ts';
import { possibleRuns } from './processes.ts';
import type { RunRecord, Scheduler } from './scheduler.ts';

/** The server looks at its schedules this often, so asking more often tells nothing new. */
const POLL_MS = 5_000;
/** Between taking a schedule and starting its agent, the server only posts one message. */
const START_MS = 60_000;
const DAY_MS = 86_400_000;

/** The id of a schedule that had left the list before heeler could write it down. */
export const UNKNOWN_SCHEDULE = 'unknown';

/** How a run ended. With a null `death`, it ended normally or has claimed completion. */
export interface Ending {
  death: Death | null;
  /** The run's last message from cokacdir's record, used if no hook reported it. */
  response?: string;
  /** It has left its marker, and may go on to write its last message. */
  isFinishing?: boolean;
}

/** Tells what has become of one schedule: waiting, running, finished, dead or lost. */
export class ScheduleTracker {
  /** When it was last known to be waiting, and when cokacdir was last asked, on the monitor's clock. */
  private waitingAt = 0;
  private askedAt = -Infinity;
  private fault: string | null = null;
  private hasReportedWait = false;
  /** The processes that have been seen since it left the list, and may be its run. */
  private readonly candidates = new Set<string>();

  constructor(
    private readonly context: JobContext,
    private readonly scheduler: Scheduler,
    private readonly id: string,
    private readonly monitor: SessionMonitor,
  ) {}

  /** Null if the run has not ended. */
  ending(hasClaimed: boolean): Promise<Ending | null> {
    const { session } = this.monitor;
    if (session) return this.ofRunning(session, hasClaimed);
    return hasClaimed ? Promise.resolve({ death: null }) : this.ofUnreported();
  }

  private async ofRunning(session: Session, hasClaimed: boolean): Promise<Ending | null> {
    const { monitor } = this;
    if (session.process ? !(await isStillRunning(session.process)) : session.hasEnded)
      return this.ofEnded(session, hasClaimed);
    // A read-only task's result is its last message, so that is waited for.
    if (hasClaimed && monitor.hasLeftMarker && session.process && !this.context.task.spec.readOnly) {
      await monitor.catchUpWithClaim();
      return { death: null, isFinishing: true };
    }

    const { now, since, lastOutput } = monitor.vitals;
    const isSilent = session.seen.open.length === 0 && now - Math.max(since, lastOutput ?? 0) >= LAST_MESSAGE_MS;
    const death = monitor.overdue();
    if (hasClaimed) return isSilent || death ? { death: null } : null;
    if (!death) return null;
    if (session.hasStopped && death.cause === 'heartbeat_stale') return { death: null };
    if (session.process) return { death };
    const evidence = `${death.evidence}; its hooks name no process, so it cannot be stopped and may be alive`;
    return { death: { ...death, evidence, needsPerson: true } };
  }

  private async ofEnded(session: Session, hasClaimed: boolean): Promise<Ending> {
    await this.monitor.look();
    if (hasClaimed || session.hasStopped) return { death: null };
    if (session.seen.trouble) return { death: session.seen.trouble };
    const record = this.id === UNKNOWN_SCHEDULE ? null : await awaitRecord(this.scheduler, this.id, this.context.abort);
    return record ? endingOf(record) : { death: { cause: 'process_gone', evidence: 'its process has gone' } };
  }

  private async ofUnreported(): Promise<Ending | null> {
    const { vitals, limits } = this.monitor;
    const grace = limits.silence?.grace ?? 0;
    if (vitals.now - this.askedAt < Math.min(POLL_MS, grace / 4)) return null;
    this.askedAt = vitals.now;
    try {
      if ((await this.scheduler.waiting()).includes(this.id)) this.waitingAt = vitals.now;
      else {
        for (const run of await possibleRuns(userHome(this.context.callerEnv))) this.candidates.add(keyOf(run));
        const record = await this.scheduler.record(this.id);
        // Hooks may have arrived meanwhile, and they give more detail than the record.
        await this.monitor.look();
        if (this.monitor.session) return null;
        if (record) return endingOf(record);
      }
      this.fault = null;
    } catch (error) {
      this.fault = messageOf(error);
    }

    return this.waitingAt === this.askedAt ? this.ofWaiting(grace) : this.ofMissing(grace);
  }

  /** It has left the list with no record and no hook. It may be replaced only if it is certainly not running. */
  private async ofMissing(grace: number): Promise<Ending | null> {
    const { vitals } = this.monitor;
    const missingMs = vitals.now - Math.max(this.waitingAt, vitals.since);
    if (missingMs < Math.min(START_MS, grace)) return null;
    if (this.fault === null && !(await this.mayHaveStarted())) {
      const evidence = `cokacdir took schedule ${this.id} and started no agent, as when it cannot post to the chat`;
      return { death: { cause: 'no_schedule_id', evidence } };
    }
    if (missingMs < grace) return null;
    const unknown = this.fault ?? `cokacdir has no record of schedule ${this.id}`;
    const evidence = `${unknown}, and no hook reported within ${duration(grace)} (grace). The run may be alive without heeler's plugin`;
    return { death: { cause: 'no_schedule_id', evidence, needsPerson: true } };
  }

  /** A process whose hooks have reported is some other run. */
  private async mayHaveStarted(): Promise<boolean> {
    if (this.candidates.size === 0) return false;
    for (const { process } of await this.context.resources.sessions.activeSince(Date.now() - DAY_MS))
      if (process) this.candidates.delete(keyOf(process));
    return this.candidates.size > 0;
  }

  /** The chat may just be busy, so the schedule stays until the timeout. The user is notified after `grace`. */
  private async ofWaiting(grace: number): Promise<Ending | null> {
    const { vitals, limits } = this.monitor;
    const why = (limit: string): string =>
      `schedule ${this.id} has waited ${duration(vitals.now)} (${limit}): cokacdir's server is down, its chat is busy, or the key is wrong`;
    if (vitals.now >= limits.timeout) return { death: { cause: 'timeout', evidence: why('timeout') } };
    if (vitals.now >= grace && !this.hasReportedWait) {
      // If the report fails, it is retried at the next poll.
      this.hasReportedWait = await this.monitor.reportOverdue(why('grace')).then(
        () => true,
        () => false,
      );
    }
    return null;
  }
}

function endingOf(record: RunRecord): Ending {
  const death = deathIn(record);
  return death ? { death } : { death, response: record.response };
}

function keyOf({ pid, start }: AgentProcess): string {
  return `${pid} ${start}`;
}
