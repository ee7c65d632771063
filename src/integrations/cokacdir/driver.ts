import { once } from 'node:events';
import { mkdirSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { BadInput, messageOf } from '../../core/errors.ts';
import { attemptId } from '../../core/ids.ts';
import type { AgentResult } from '../../core/jobs.ts';
import { attemptNumber } from '../../core/task/task.ts';
import { markerRule } from '../../core/text/attached.ts';
import { houseRules } from '../../core/text/brief.ts';
import { interrupted } from '../../core/watchdog/observation.ts';
import { postMortem, STOPPED } from '../../execution/agents/faults/post-mortem.ts';
import { type Agent, agentCommand } from '../../execution/agents/resolve.ts';
import type { Assignment, TaskLine } from '../../execution/drivers/driver.ts';
import { SessionMonitor } from '../../execution/drivers/session-monitor.ts';
import type { JobContext } from '../../execution/jobs/context.ts';
import { bootstrapPrompt, briefFile } from '../../execution/sessions/bootstrap-prompt.ts';
import { untilReplayed } from '../../execution/sessions/missed.ts';
import { subjectOf } from '../../platform/audit/trail.ts';
import { teamBot } from '../../platform/config/bots.ts';
import { Layout } from '../../platform/config/marker-layout.ts';
import { secretEnvironment } from '../../platform/config/secrets.ts';
import { reportTemplate } from '../../platform/config/texts.ts';
import { openGate } from '../../platform/store/seal.ts';
import { PRIVATE_DIRECTORY, PRIVATE_FILE } from '../../platform/system/home.ts';
import { nameOf } from '../markers/names.ts';
import { letFinish } from './finishing.ts';
import { endAgent } from './processes.ts';
import { Scheduler, SchedulerFault } from './scheduler.ts';
import { type Ending, ScheduleTracker, UNKNOWN_SCHEDULE } from './tracker.ts';

/** How long to wait for a run that the previous daemon may have scheduled, before scheduling another. */
const START_UP_MS = 15_000;

/**
 * Runs the task's current attempt through cokacdir's scheduler. It returns once nothing of the run is left, or as soon
 * as the run has left its marker.
 */
export async function runScheduled(context: JobContext, line: TaskLine, assignment: Assignment): Promise<AgentResult> {
  const { resources, task, mask } = context;
  const result = await context.once('result', () => new ScheduledRun(context, line, assignment).perform());
  const session = await resources.sessions.of(task.id);
  if (session?.isFinishing) void letFinish(resources, task, session.id, mask);
  else await unbind(context);
  return result;
}

async function unbind({ resources: { sessions }, task }: JobContext): Promise<void> {
  const session = await sessions.of(task.id);
  if (session) await sessions.edit(session.id, async (ended) => sessions.bind(ended, null));
}

class ScheduledRun {
  private readonly monitor: SessionMonitor;
  private readonly agent: Agent;
  private readonly brief: string;
  private knownScheduler: Scheduler | null = null;

  constructor(
    private readonly context: JobContext,
    line: TaskLine,
    private readonly assignment: Assignment,
  ) {
    this.agent = assignment.agent;
    this.monitor = new SessionMonitor(context, line, (session) => session === null);
    this.brief = briefFile(context.resources.home, context.id);
  }

  async perform(): Promise<AgentResult> {
    const { context, agent, monitor } = this;
    // Recorded before any signal is sent, so that a new daemon does not mistake heeler's own kill for a death.
    const { death, response, isFinishing } = await context.once('ending', () => this.follow());
    const survivors = isFinishing ? await this.leaveRunning() : await this.cleanUp();
    const hasClaimed = await monitor.hasClaimed();
    const { seen } = monitor;
    const result = monitor.result(death);
    const lastWords = result.summary || context.mask(response ?? '');
    const stopped = result.death && ({ kind: 'dead', death: result.death } as const);
    const outcome = { stopped, ...result, seen, exit: null, lastOutputMs: result.ranMs, endedAt: Date.now() };
    return {
      ...result,
      death: stopped && (await postMortem(agent.adapter, outcome, agent.env, context.task.id)),
      working: result.working || death === null,
      summary: hasClaimed ? lastWords : this.withWordsBeforeReminder(lastWords),
      needsClaim: this.layout !== null,
      survivors,
    };
  }

  /** A run that stops with a question often answers the reminder with no more than "I am waiting". */
  private withWordsBeforeReminder(lastWords: string): string {
    const before = this.monitor.session?.saidBeforeReminder;
    return before && before !== lastWords ? `${before}\n\n${lastWords}` : lastWords;
  }

  private async follow(): Promise<Ending> {
    const { context, monitor } = this;
    let isAdopted = true;
    await context.once('brief', async () => {
      isAdopted = false;
      await this.outwaitLastRun();
      // Clean up after an earlier attempt that ended with an error.
      await this.endAgent();
      await unbind(context);
      await this.writeBrief();
    });
    if (isAdopted) await untilReplayed(context.resources.home);
    else if (context.abort.aborted) return { death: STOPPED };

    let tracker: ScheduleTracker;
    try {
      const scheduler = this.scheduler();
      if (!scheduler)
        return { death: { cause: 'auth', evidence: `the program ${this.agent.program} is not installed` } };
      const register = async (): Promise<string | null> =>
        (isAdopted && (await this.find(scheduler))) || (context.abort.aborted ? null : this.register(scheduler));
      const id = await context.once('schedule', register);
      if (id === null) return { death: STOPPED };
      tracker = new ScheduleTracker(context, scheduler, id, monitor);
    } catch (error) {
      // Only this team's bot is at fault, so use a cause that does not pause the agent for other teams.
      if (error instanceof BadInput || error instanceof SchedulerFault)
        return { death: { cause: 'unknown', evidence: context.mask(error.message), needsPerson: true } };
      throw error;
    }
    const { death, ...rest } = await monitor.until<Ending>(async (hasClaimed) =>
      context.abort.aborted ? { death: STOPPED } : tracker.ending(hasClaimed),
    );
    return {
      death: death && { ...death, evidence: context.mask(death.evidence), silentMs: monitor.silentMs },
      ...rest,
    };
  }

  /** The last attempt's run may still be writing its last message. */
  private async outwaitLastRun(): Promise<void> {
    const { resources, task, mask, abort } = this.context;
    const session = await resources.sessions.of(task.id);
    if (session?.isFinishing && !abort.aborted)
      await Promise.race([letFinish(resources, task, session.id, mask), once(abort, 'abort')]);
  }

  private async writeBrief(): Promise<void> {
    const { task, config, resources, dir } = this.context;
    const { layout } = this;
    const name = nameOf(task);
    const sections = [
      `Task ID: ${this.attemptId}\nWork in ${this.assignment.workspace}, whichever directory you were started in.`,
      houseRules(
        { ...task, gate: openGate(resources.home, task.gate) },
        reportTemplate(resources.home, task.spec.repo, config),
      ),
      layout && markerRule(join(layout.reports, `${name}.md`), join(layout.events, `${name}.done`)),
      await this.assignment.prompt(),
    ];
    mkdirSync(dir, PRIVATE_DIRECTORY);
    writeFileSync(this.brief, `${sections.filter(Boolean).join('\n\n')}\n`, PRIVATE_FILE);
  }

  /** Null if cokacdir is not installed. */
  private scheduler(): Scheduler | null {
    if (this.knownScheduler) return this.knownScheduler;
    const { task, config, resources } = this.context;
    const { home } = resources;
    const command = agentCommand(this.agent, [task.spec.repo, home.root]);
    const secrets = secretEnvironment(home, config.env_file);
    const bot = teamBot(config, secrets, task.spec.team, this.agent.settings);
    this.knownScheduler =
      command && new Scheduler(command, bot, { cwd: this.assignment.workspace, env: this.agent.env });
    return this.knownScheduler;
  }

  private async register(scheduler: Scheduler): Promise<string> {
    const id = await scheduler.runNow(bootstrapPrompt(this.attemptId, this.brief));
    const text = `${this.attemptId} waits for cokacdir's server, as schedule ${id}`;
    this.context.resources.logs.appendOwn(this.context.task.id, 'note', text);
    return id;
  }

  /** The last daemon may have registered the run and died before it wrote that down. */
  private async find(scheduler: Scheduler): Promise<string | null> {
    const { monitor, context } = this;
    const [waiting] = await scheduler.waiting(this.brief);
    if (waiting) return waiting;
    const timeoutMs = Math.min(START_UP_MS, monitor.limits.silence?.grace ?? 0);
    await monitor.until(async () => monitor.session || context.abort.aborted || monitor.vitals.now >= timeoutMs);
    // A schedule leaves the list when it starts, so its id can no longer be found.
    return monitor.session ? UNKNOWN_SCHEDULE : null;
  }

  /** Ends the attempt but not its run, so no process counts as a survivor. */
  private async leaveRunning(): Promise<number[]> {
    const { resources, task } = this.context;
    rmSync(this.brief, { force: true });
    // A new daemon has yet to read the session.
    await this.monitor.until(async () => true);
    const session = await resources.sessions.of(task.id);
    if (session)
      await resources.sessions.edit(session.id, async (known) => Object.assign(known, { isFinishing: true }));
    return [];
  }

  /** Returns the processes that could not be killed. */
  private async cleanUp(): Promise<number[]> {
    const { context, monitor } = this;
    // Without this file, the hook blocks any run that starts later.
    rmSync(this.brief, { force: true });
    const survivors = await this.endAgent();
    await this.step('removing the schedule', async () => this.scheduler()?.withdraw(this.brief));
    // Read the end of the transcript.
    await monitor.until(async () => true);
    context.resources.audit.add(subjectOf(context.task), monitor.session?.id ?? '', interrupted(monitor.seen.open));
    return survivors;
  }

  private async endAgent(): Promise<number[]> {
    const { resources, task } = this.context;
    const session = await resources.sessions.of(task.id);
    const agent = session?.isSummoned && session.process;
    return agent ? ((await this.step('ending the agent', () => endAgent(session.id, agent))) ?? [agent.pid]) : [];
  }

  /** Logs a failed clean-up step instead of throwing, so that the other steps still run. */
  private step<Result>(name: string, work: () => Promise<Result>): Promise<Result | null> {
    const { resources, task, mask } = this.context;
    return work().catch((error) => {
      resources.logs.appendOwn(task.id, 'fault', `${name} failed: ${mask(messageOf(error))}`);
      return null;
    });
  }

  private get layout(): Layout | null {
    return Layout.of(this.context.resources.home, this.context.config);
  }

  private get attemptId(): string {
    return attemptId(this.context.task.id, attemptNumber(this.context.task));
  }
}
