import type { Death } from '../../core/death.ts';
import { messageOf } from '../../core/errors.ts';
import { duration, tail } from '../../core/text/format.ts';
import { faultInOutput } from '../../execution/agents/faults/last-words.ts';
import type { SessionMonitor } from '../../execution/drivers/session-monitor.ts';
import { isStillRunning } from '../../execution/runs/process-table.ts';
import type { Session } from '../../execution/sessions/sessions.ts';
import type { RunRecord, Scheduler } from './scheduler.ts';

/** The server looks at its schedules this often, so asking more often tells nothing new. */
const POLL_MS = 5_000;
/** After its claim, a run may still be writing its last message to the chat. */
const LAST_MESSAGE_MS = 30_000;

/** How a run ended. A null `death` is a claim to have finished. */
export interface Ending {
  death: Death | null;
  /** The run's last message from cokacdir's record, used if no hook reported it. */
  response?: string;
}

/** Tells what has become of one schedule: waiting, running, finished, dead or lost. */
export class ScheduleTracker {
  /** When it was last known to be waiting, and when cokacdir was last asked, on the monitor's clock. */
  private waitingAt = 0;
  private askedAt = -Infinity;
  private fault: string | null = null;
  private hasReportedWait = false;

  constructor(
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
    if (session.process ? !(await isStillRunning(session.process)) : session.hasEnded) {
      await monitor.look();
      if (hasClaimed || session.hasStopped) return { death: null };
      if (session.seen.trouble) return { death: session.seen.trouble };
      const record = await this.scheduler.record(this.id);
      const recorded = record && endingOf(record);
      const isNamed = recorded && recorded.death?.cause !== 'error_crash';
      return isNamed ? recorded : { death: { cause: 'process_gone', evidence: 'its process has gone' } };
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

  /** A run that has sent no hook yet cannot be told from a lost one, so it counts as lost after `grace`. */
  private async ofUnreported(): Promise<Ending | null> {
    const { vitals, limits } = this.monitor;
    const grace = limits.silence?.grace ?? 0;
    if (vitals.now - this.askedAt < Math.min(POLL_MS, grace / 4)) return null;
    this.askedAt = vitals.now;
    try {
      if ((await this.scheduler.waiting()).includes(this.id)) this.waitingAt = vitals.now;
      else {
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

    if (this.waitingAt === this.askedAt) return this.ofWaiting(grace);
    if (vitals.now - Math.max(this.waitingAt, vitals.since) < grace) return null;
    const unknown = this.fault ?? `cokacdir has no record of schedule ${this.id}`;
    const evidence = `${unknown}, and no hook reported within ${duration(grace)} (grace). The run was lost, the key is wrong, or it is alive without heeler's plugin`;
    return { death: { cause: 'no_schedule_id', evidence, needsPerson: true } };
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

function endingOf({ status, response = '', error = '' }: RunRecord): Ending {
  if (status === 'ok') return { death: null, response };
  if (status === 'cancelled') return { death: { cause: 'process_gone', evidence: 'it was stopped in its chat' } };
  const evidence = tail(`${error} ${response}`.trim(), 300) || 'cokacdir recorded an error';
  return { death: faultInOutput({ stderr: error, stdout: response }) ?? { cause: 'error_crash', evidence } };
}
