import { join } from 'node:path';
import { type Death, isOutage } from '../../../core/death.ts';
import { messageOf } from '../../../core/errors.ts';
import { runName } from '../../../core/ids.ts';
import type { AgentResult } from '../../../core/jobs.ts';
import { tokensBefore } from '../../../core/task/cost.ts';
import { latestAttempt } from '../../../core/task/task.ts';
import { clip } from '../../../core/text/format.ts';
import { interrupted, newObservation } from '../../../core/watchdog/observation.ts';
import { subjectOf } from '../../../platform/audit/trail.ts';
import { Layout } from '../../../platform/config/marker-layout.ts';
import { fromMachineTime } from '../../../platform/system/clock.ts';
import { maskShapes } from '../../../platform/system/secrets.ts';
import { MeterReader } from '../../agents/cost/meter.ts';
import { postMortem } from '../../agents/faults/post-mortem.ts';
import { payerOf } from '../../agents/resolve.ts';
import { readVerdict } from '../../agents/verdict.ts';
import { accessOf } from '../../jobs/confinement.ts';
import type { JobContext } from '../../jobs/context.ts';
import { isConfined, Keeper } from '../../runs/keeper.ts';
import { mailboxOf } from '../../runs/mailbox.ts';
import { supervise } from '../../runs/supervise.ts';
import { cleanSignal, logEntries } from '../../runs/transcript.ts';
import { RefusalReader } from '../../sandbox/refusal-reader.ts';
import { type Assignment, limitsOf, summaryOf, type TaskLine } from '../driver.ts';
import { ProgressReporter } from '../progress-reporter.ts';
import { CheckoutChanges } from './checkout-changes.ts';
import { CannotStart, launchOf } from './launch.ts';

/** How many characters of a dead attempt's last message are passed to the next attempt. */
const HANDED_OVER = 2_000;

/** Starts the agent as a process under a keeper, as the task's worker or its reviewer. */
export async function runProcess(
  context: JobContext,
  line: TaskLine,
  { agent, workspace, prompt }: Assignment,
): Promise<AgentResult> {
  const { task, resources } = context;
  const attempt = latestAttempt(task);
  const dir = join(context.dir, 'agent');
  const mailbox = mailboxOf(dir);
  const reporter = new ProgressReporter(
    line,
    task,
    { ...agent.adapter, payer: payerOf(agent, workspace), model: agent.settings.model },
    mailbox,
  );
  const meter = new MeterReader(agent.adapter.meter?.(agent.env, attempt.startedAt, workspace));
  const folders = agent.adapter.folders?.(agent.env) ?? [];
  const markers = Layout.of(resources.home, resources.settings.current(null));
  const channels = markers ? [mailbox, markers.events, markers.reports] : [mailbox];
  const access = accessOf(context, { runDir: dir, workspace, env: agent.env, agent: { folders, channels } });
  const ownSandbox = agent.permissions === 'workspace' && agent.adapter.structured ? 'own' : null;
  const checkoutChanges = new CheckoutChanges(context, workspace);
  const source = runName(task.id, attempt);

  const outcome = await supervise({
    dir,
    workspace,
    abort: context.abort,
    launch: async () => launchOf(context, agent, access, await prompt()),
    blank: newObservation(attempt.resumed ? task.conversation?.totalUsd : 0, tokensBefore(task)),
    limits: () => limitsOf(context, agent),
    reader: new RefusalReader(agent.adapter.reader(), access, () => (isConfined(dir) ? 'heeler' : ownSandbox)),
    clean: (signal) => cleanSignal(signal, context.mask, workspace),
    record: (signals) => resources.logs.append(task.id, logEntries(source, signals)),
    audit(calls) {
      checkoutChanges.note(calls);
      resources.audit.add(subjectOf(task), context.id, attempt.role === 'worker' ? calls : []);
    },
    onLook(watch) {
      resources.watches.set(task.id, watch);
      meter.readIfDue(watch.seen, watch.vitals.now);
      reporter.look(watch);
    },
  }).finally(() => resources.watches.delete(task.id));
  try {
    agent.adapter.tidy?.(workspace, task.spec.gitDir);
  } catch (error) {
    // This must not fail the attempt, whose work has yet to be saved.
    resources.logs.appendOwn(task.id, 'fault', `tidying up failed: ${messageOf(error)}`);
  }

  const { seen, survivors } = outcome;
  meter.read(seen);
  if (attempt.role === 'worker') resources.audit.add(subjectOf(task), context.id, interrupted(seen.open));
  const death = await postMortem(agent.adapter, outcome, agent.env, task.id);
  const summary = summaryOf(seen);
  const progress = reporter.progress(seen, death === null);
  const changedInCheckout = isConfined(dir) ? [] : await checkoutChanges.since(attempt.startedAt);
  return {
    kind: 'ran',
    ...progress,
    unpriced: agent.adapter.meters === 'tokens' && seen.working && progress.usd === null,
    death,
    summary,
    verdict: attempt.role === 'reviewer' ? readVerdict(seen.result?.structured, summary) : null,
    conversation: seen.conversation === null ? null : { id: seen.conversation, totalUsd: seen.conversationUsd },
    // Time spent retrying against a limit is waiting, not running.
    exitedAt:
      outcome.exit === null
        ? attempt.startedAt + Math.round(outcome.ranMs)
        : fromMachineTime(context.resources.clock, outcome.endedAt),
    ranMs: death && isOutage(death.cause) ? outcome.lastOutputMs : outcome.ranMs,
    activity: {
      ...seen.activity,
      ...(changedInCheckout.length > 0 && { changedInCheckout }),
      ...(death && seen.lastSaid && { lastSaid: clip(seen.lastSaid, HANDED_OVER) }),
    },
    survivors,
  };
}

/** Turns an error in starting or watching an attempt into a death, after ending its processes. */
export async function failedAttempt(jobDir: string, error: unknown): Promise<AgentResult> {
  const death: Death = {
    cause: error instanceof CannotStart ? error.cause : 'unknown',
    evidence: maskShapes(messageOf(error)),
  };
  const survivors = await Keeper.abandon(join(jobDir, 'agent'));
  return {
    kind: 'ran',
    working: false,
    usd: null,
    payer: null,
    heard: [],
    editWarnings: 0,
    summary: '',
    verdict: null,
    conversation: null,
    ranMs: 0,
    death,
    activity: newObservation().activity,
    survivors,
  };
}
