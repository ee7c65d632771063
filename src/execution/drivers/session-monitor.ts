import { setTimeout as sleep } from 'node:timers/promises';
import type { Death } from '../../core/death.ts';
import type { AgentResult } from '../../core/jobs.ts';
import { claimOf } from '../../core/task/phase.ts';
import { type Attempt, latestAttempt } from '../../core/task/task.ts';
import { showsClaim, UNNAMED } from '../../core/task/writes.ts';
import { type Limits, rule, type Vitals } from '../../core/watchdog/deadlines.ts';
import { newObservation, type Observation } from '../../core/watchdog/observation.ts';
import { Alarm } from '../../platform/system/alarm.ts';
import { sizeOf } from '../../platform/system/files.ts';
import { resolveAgent } from '../agents/resolve.ts';
import type { JobContext } from '../jobs/context.ts';
import { onTick, RunClock } from '../runs/clock.ts';
import { Ingest } from '../sessions/ingest.ts';
import type { Session } from '../sessions/sessions.ts';
import { limitsOf, summaryOf, type TaskLine } from './driver.ts';
import { ProgressReporter } from './progress-reporter.ts';

/** Longer than a marker that looks half written is given to be finished. */
const MARKER_WAIT_MS = 11_000;
const TRANSCRIPT_LAG_MS = 300;

/** Follows the session of one attempt through its hooks and its transcript, and carries messages to it. */
export class SessionMonitor {
  readonly vitals: Vitals = { now: 0, since: 0, lastOutput: null, lastFileChange: null, lastCpu: null, claimed: null };
  /** Null until an agent reports. */
  session: Session | null = null;
  private readonly attempt: Attempt;
  private readonly clock = new RunClock(0);
  private reporter: { session: string; current: ProgressReporter } | null = null;
  private lastSigns = '';
  /** Time spent waiting, which does not count as running time. */
  private waitedMs = 0;

  /** `isWaiting` is true while the agent is idle for a valid reason, which is then not a stall. */
  constructor(
    private readonly context: JobContext,
    private readonly line: TaskLine,
    private readonly isWaiting: (session: Session | null) => boolean,
  ) {
    this.attempt = latestAttempt(context.task);
  }

  /** Looks a few times a second and whenever the task changes, until `judge` has a result. */
  async until<Result>(judge: (hasClaimed: boolean) => Promise<Result | null>): Promise<Result> {
    const alarm = new Alarm(this.context.resources.clock);
    const stops = [onTick(() => alarm.ring()), this.line.onChange(() => alarm.ring())];
    try {
      for (;;) {
        // Checked before the transcript is read, so that everything before the claim is recorded.
        const hasClaimed = claimOf(this.line.latest()) !== null;
        await this.look();
        const result = await judge(hasClaimed);
        if (result) return result;
        await alarm.sleepUntil(Infinity);
      }
    } finally {
      for (const stop of stops) stop();
      this.context.resources.sessions.leave(this.context.task.id);
    }
  }

  async look(): Promise<void> {
    const { vitals } = this;
    const session = await this.currentSession();
    this.session = session;
    const before = vitals.now;
    Object.assign(vitals, { now: this.clock.now(), since: this.clock.since });
    const isWaiting = this.isWaiting(session);
    if (isWaiting) this.waitedMs += vitals.now - before;
    if (session && (isWaiting || this.showsLife(session))) vitals.lastOutput = vitals.now;
    this.currentReporter().look({ seen: this.seen, vitals });
  }

  get seen(): Observation {
    return this.session?.seen ?? newObservation();
  }

  get limits(): Limits {
    return limitsOf(this.context, resolveAgent(this.context.config, this.attempt.agent, {}));
  }

  get silentMs(): number {
    return this.vitals.now - (this.vitals.lastOutput ?? 0);
  }

  /** The deadline that it has passed, if any. */
  overdue(): Death | null {
    const limits = this.limits;
    const timeout = limits.timeout + this.waitedMs;
    const ruling = rule(this.seen, { ...this.vitals, claimed: null }, { ...limits, timeout });
    return ruling && ruling.kind !== 'lingering' ? ruling.death : null;
  }

  /** Whether it has claimed completion, if only by a marker file that it has just written. */
  async hasClaimed(): Promise<boolean> {
    await this.context.resources.bulletin.untilMarkersAreTaken(this.context.task.id, MARKER_WAIT_MS);
    return claimOf(this.line.latest()) !== null;
  }

  /** Whether its claim is a marker file. */
  get hasLeftMarker(): boolean {
    return latestAttempt(this.line.latest()).marker !== undefined;
  }

  /** Claude Code writes its transcript a little late, so a claim can arrive before the calls that led up to it. */
  async catchUpWithClaim(): Promise<void> {
    const deadline = performance.now() + TRANSCRIPT_LAG_MS;
    while (this.session && this.mayLackCalls && performance.now() < deadline) {
      await sleep(20);
      await this.look();
    }
  }

  private get mayLackCalls(): boolean {
    return claimOf(this.line.latest()) !== null && !showsClaim(this.seen.activity);
  }

  /** Tells the core why no agent may have reported yet. */
  async reportOverdue(overdue: string): Promise<void> {
    await this.line.report({ ...this.currentReporter().progress(newObservation(), false), overdue });
  }

  result(death: Death | null): AgentResult {
    const { seen } = this;
    const progress = this.currentReporter().progress(seen, true);
    const writes = this.mayLackCalls ? [...(seen.activity.writes ?? []), UNNAMED] : seen.activity.writes;
    return {
      kind: 'ran',
      ...progress,
      // The cost comes from the transcript, whose path is known only if a hook has run.
      unpriced: progress.usd === null && (progress.working || death === null || death.cause === 'no_schedule_id'),
      death: death && { silentMs: this.silentMs, ...death },
      ranMs: this.vitals.now - this.waitedMs,
      summary: summaryOf(seen),
      verdict: null,
      conversation: null,
      activity: { ...seen.activity, writes, isExternal: true },
      survivors: [],
    };
  }

  /** The task's session, brought up to date. */
  private async currentSession(): Promise<Session | null> {
    const { resources, task, mask } = this.context;
    const { sessions } = resources;
    const { number } = this.attempt;
    if (sessions.attending(task.id)?.task !== task.id) sessions.leave(task.id);
    if (!sessions.attending(task.id)) await sessions.attend(task.id);
    const session = sessions.attending(task.id);
    if (!session) return null;
    if (session.attempt === number && sizeOf(session.transcript ?? undefined) === session.offset) return session;
    await sessions.edit(session.id, async () => {
      if (session.attempt !== null && session.attempt !== number) sessions.renew(session);
      session.attempt = number;
      await new Ingest(resources, session, task, mask).transcript();
      await resources.audit.flush();
    });
    return session;
  }

  private currentReporter(): ProgressReporter {
    const { session } = this;
    const { resources, task, dir } = this.context;
    const id = session?.id ?? '';
    if (this.reporter?.session !== id) {
      // heeler did not start this session, so it does not know who pays and applies no budget.
      const agent = { listens: session !== null, structured: true, payer: null };
      this.reporter = {
        session: id,
        current: new ProgressReporter(this.line, task, agent, session ? resources.sessions.dirOf(session) : dir),
      };
    }
    return this.reporter.current;
  }

  private showsLife(session: Session): boolean {
    const [before, now] = [this.lastSigns, this.context.resources.sessions.signsOf(session)];
    this.lastSigns = now;
    return now !== before;
  }
}
