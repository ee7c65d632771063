import type { Progress } from '../../core/jobs.ts';
import { claimOf } from '../../core/task/phase.ts';
import type { Payer, Task } from '../../core/task/task.ts';
import { messagesDue } from '../../core/text/brief.ts';
import { costSoFar, type Observation } from '../../core/watchdog/observation.ts';
import { warningsDue } from '../../core/watchdog/warnings.ts';
import type { Adapter } from '../agents/adapter.ts';
import { estimateUsd } from '../agents/cost/prices.ts';
import { Mailbox } from '../runs/mailbox.ts';
import type { Watch } from '../runs/watch.ts';
import type { TaskLine } from './driver.ts';

/** An agent that prints nothing counts as started after this long. */
const STARTING_MS = 10_000;
/** Each report is a durable write, so small increases in cost are reported together. */
const COST_STEP = { usd: 0.05, ms: 2_000 };

/** Delivers messages to a running agent, and reports its progress to the core. */
export class ProgressReporter {
  private readonly mailbox: Mailbox;
  private readonly inPrompt: number[];
  private readonly isWorker: boolean;
  private reported: { progress: Progress; at: number } | null = null;
  private isReporting = false;

  constructor(
    private readonly line: TaskLine,
    task: Task,
    private readonly agent: Pick<Adapter, 'listens' | 'structured'> & { payer: Payer | null; model?: string },
    mailbox: string,
  ) {
    this.mailbox = new Mailbox(mailbox);
    this.isWorker = task.attempts.at(-1)?.role === 'worker';
    this.inPrompt = this.isWorker ? messagesDue(task).map(({ id }) => id) : [];
  }

  look({ seen, vitals }: Pick<Watch, 'seen' | 'vitals'>): void {
    const task = this.line.latest();
    if (claimOf(task)) vitals.claimed ??= vitals.now;
    if (this.agent.listens) {
      for (const { id, text } of this.forMail(task))
        this.mailbox.post(
          String(id),
          `A message from the person in charge of this task, sent through heeler:\n${text}`,
        );
    }
    if (this.agent.listens === true) for (const [name, text] of warningsDue(seen)) this.mailbox.post(name, text);
    const hasStarted = vitals.lastOutput !== null || vitals.now >= STARTING_MS;
    if (hasStarted && !this.isReporting) this.reportIfChanged(this.progress(seen, false), vitals.now);
  }

  progress(seen: Observation, hasFinished: boolean): Progress {
    // Messages in the prompt count as read only once the model has replied, since the conversation may be lost.
    const hasReadPrompt = seen.working || hasFinished || !this.agent.structured;
    const byMail = this.forMail(this.line.latest()).filter(({ id }) => this.mailbox.isRead(String(id)));
    return {
      working: seen.working,
      ...this.costOf(seen),
      editWarnings: seen.editWarnings,
      failedEdits: seen.failedEdits,
      payer: seen.payer ?? this.agent.payer,
      paysUntil: seen.paysUntil,
      prepaidUsd: seen.prepaidUsd,
      heard: [...(hasReadPrompt ? this.inPrompt : []), ...byMail.map(({ id }) => id)],
    };
  }

  /** Tokens that came with no price are taken as those of the model that the run was known or meant to use. */
  private costOf(seen: Observation): Pick<Progress, 'usd' | 'isEstimate'> {
    if (seen.cost) return { usd: costSoFar(seen), isEstimate: seen.cost.estimated > 0 };
    const { tokens, models } = seen.activity;
    return tokens ? { usd: estimateUsd(models[0] ?? this.agent.model, tokens), isEstimate: true } : { usd: null };
  }

  private forMail(task: Task): Task['messages'] {
    return task.messages.filter(({ id, heardBy }) => this.isWorker && heardBy === null && !this.inPrompt.includes(id));
  }

  private reportIfChanged(progress: Progress, now: number): void {
    const last = this.reported;
    if (last) {
      const spent = Math.abs((progress.usd ?? 0) - (last.progress.usd ?? 0));
      const hasCostChanged = spent >= COST_STEP.usd || (spent > 0 && now - last.at >= COST_STEP.ms);
      if (!hasCostChanged && JSON.stringify({ ...progress, usd: 0 }) === JSON.stringify({ ...last.progress, usd: 0 }))
        return;
    }
    this.isReporting = true;
    this.line
      .report(progress)
      .then(() => {
        this.reported = { progress, at: now };
      })
      // The next call of `look` reports again.
      .catch(() => {})
      .finally(() => {
        this.isReporting = false;
      });
  }
}
