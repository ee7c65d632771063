import { statSync } from 'node:fs';
import { join } from 'node:path';
import { resolveAgent } from '../agents/resolve.ts';
import { Ingest } from '../attach/ingest.ts';
import type { Session } from '../attach/sessions.ts';
import type { Death } from '../core/death.ts';
import type { AgentResult } from '../core/jobs.ts';
import type { Attempt } from '../core/task/task.ts';
import { rule, type Vitals } from '../core/watchdog/deadlines.ts';
import { newObservation } from '../core/watchdog/observation.ts';
import { onTick, RunClock } from '../runs/clock.ts';
import { isStillRunning } from '../runs/process-table.ts';
import { Alarm } from '../system/alarm.ts';
import { sizeOf } from '../system/files.ts';
import { limitsOf, summaryOf } from './agent.ts';
import { Liaison, type TaskLine } from './liaison.ts';
import type { Scope } from './scope.ts';

/** Watches an agent that heeler did not start, until it claims to have finished or dies. It signals no process. */
export async function attend(scope: Scope, line: TaskLine): Promise<AgentResult> {
  const attendance = new Attendance(scope, line);
  const alarm = new Alarm();
  const stopTicks = onTick(() => alarm.ring());
  try {
    for (;;) {
      const result = await attendance.look();
      if (result) return result;
      await alarm.sleepUntil(Infinity);
    }
  } finally {
    stopTicks();
    scope.resources.sessions.leave(scope.task.id);
  }
}

class Attendance {
  private readonly clock = new RunClock(0);
  private readonly vitals: Vitals = {
    now: 0,
    since: 0,
    lastOutput: null,
    lastFileChange: null,
    lastCpu: null,
    claimed: null,
  };
  private liaison: { session: string; current: Liaison } | null = null;
  private lastSigns = '';
  /** Time that the agent spent waiting for its person, which is not running time. */
  private idleMs = 0;

  constructor(
    private readonly scope: Scope,
    private readonly line: TaskLine,
  ) {}

  async look(): Promise<AgentResult | null> {
    const { scope, vitals } = this;
    // Asked before the transcript is read, so that the attempt's record is whole when it ends.
    const hasClaimed = this.line.latest().claim !== null;
    const session = await this.session();
    const seen = session?.seen ?? newObservation();
    const liaison = this.liaisonWith(session);
    const before = vitals.now;
    Object.assign(vitals, { now: this.clock.now(), since: this.clock.since });
    if (session?.idle) this.idleMs += vitals.now - before;
    if (session && (session.idle || this.showsLife(session))) vitals.lastOutput = vitals.now;
    liaison.look({ seen, vitals });

    const death = hasClaimed ? null : await this.death(session);
    if (!hasClaimed && !death) return null;
    if (session && death && !death.blameless)
      await scope.resources.sessions.edit(session.id, async (dead) => Object.assign(dead, { isWrittenOff: true }));
    const rest = {
      summary: summaryOf(seen),
      verdict: null,
      conversation: null,
      activity: seen.activity,
      survivors: [],
    };
    return { kind: 'ran', ...liaison.progress(seen, true), death, ranMs: vitals.now - this.idleMs, ...rest };
  }

  /** The task's session, brought up to date. After a retry there is none until an agent reports. */
  private async session(): Promise<Session | undefined> {
    const { resources, task, mask } = this.scope;
    const { sessions } = resources;
    const { number } = task.attempts.at(-1) as Attempt;
    if (sessions.attending(task.id)?.task !== task.id) sessions.leave(task.id);
    if (!sessions.attending(task.id)) await sessions.attend(task.id);
    const session = sessions.attending(task.id);
    if (!session || (session.attempt === number && sizeOf(session.transcript ?? undefined) === session.offset))
      return session;
    await sessions.edit(session.id, async () => {
      if (session.attempt !== null && session.attempt !== number) sessions.renew(session);
      session.attempt = number;
      await new Ingest(resources, session, task, mask).transcript();
      await resources.audit.flush();
    });
    return session;
  }

  private liaisonWith(session: Session | undefined): Liaison {
    const { resources, task, dir } = this.scope;
    const id = session?.id ?? '';
    if (this.liaison?.session !== id) {
      // Who pays for it is not heeler's to know or to limit.
      const agent = { listens: session !== undefined, structured: true, payer: null };
      this.liaison = {
        session: id,
        current: new Liaison(this.line, task, agent, session ? resources.sessions.dirOf(session) : dir),
      };
    }
    return this.liaison.current;
  }

  private showsLife(session: Session): boolean {
    const beat = statSync(join(this.scope.resources.sessions.dirOf(session), 'beat'), {
      throwIfNoEntry: false,
    })?.mtimeMs;
    const [before, now] = [this.lastSigns, `${session.signs} ${beat}`];
    this.lastSigns = now;
    return now !== before;
  }

  private async death(session: Session | undefined): Promise<Death | null> {
    const { scope, vitals } = this;
    if (scope.abort.aborted) return { cause: 'process_gone', evidence: 'heeler stopped watching it', blameless: true };
    const gone = (evidence: string): Death => session?.seen.trouble ?? { cause: 'process_gone', evidence };
    if (session?.hasEnded) return gone('its session ended without `heeler done`');
    if (session?.process && !(await isStillRunning(session.process))) return gone('its process has gone');
    if (!session && vitals.lastOutput !== null) return gone('its session went on to another task');
    if (session?.idle) return null;

    const limits = limitsOf(scope, resolveAgent(scope.config, scope.task.spec.agent, {}));
    const ruling = rule(
      session?.seen ?? newObservation(),
      { ...vitals, claimed: null },
      { ...limits, timeout: limits.timeout + this.idleMs },
    );
    return ruling && ruling.kind !== 'lingering' ? ruling.death : null;
  }
}
