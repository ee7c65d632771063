import type { Event } from '../../src/core/events.ts';
import { type Changes, type Fleet, isEmpty } from '../../src/core/fleet.ts';
import type { Notice } from '../../src/core/notice.ts';
import type { Context } from '../../src/core/rules.ts';
import { endingOf, hasEnded, isEscalated, jobOf, stateOf } from '../../src/core/task/phase.ts';
import type { Task } from '../../src/core/task/task.ts';
import { lastWorker } from '../../src/core/task/task.ts';
import type { Machine } from './machine.ts';
import { ensure } from './violation.ts';

const COUNTED = ['process_gone', 'error_crash', 'heartbeat_stale', 'tool_loop', 'context_limit', 'unknown'];

/** These may end it again in the same way, and at the same time. */
function isReopened({ id }: Task, { journal }: Changes): boolean {
  return journal.some(({ task, type }) => task === id && ['claimed', 'accepted'].includes(type));
}

/** The stored state, and the checks that every change to it must pass. It keeps its own counts. */
export class Auditor {
  readonly tasks = new Map<string, Task>();
  readonly notices: Notice[] = [];
  private readonly rounds = new Map<
    string,
    { firstAttempt: number; failures: number; moves?: number; feedback?: number }
  >();

  constructor(private readonly machine: Machine) {}

  open(subject?: string): Notice[] {
    return this.notices.filter(
      (notice) => notice.state === 'pending' && (subject ?? notice.subject) === notice.subject,
    );
  }

  /** `fleet` is still as it was before the changes. */
  record(event: Event, changes: Changes, fleet: Fleet, context: Context): void {
    const isStale = 'job' in event && !fleet.owedJobs().some(({ job }) => job.id === event.job);
    ensure(!isStale || isEmpty(changes), 4, 'the result of a job that is no longer owed was accepted');
    this.settle(event, changes);
    this.notices.push(...changes.notices.map((notice) => ({ ...notice })));
    // The bounds hold between one decision of a person and the next.
    if (changes.tasks.length > 0)
      for (const task of actedOn(event, ['retry', 'accept', 'merge', 'check', 'open'])) this.rounds.delete(task);
    for (const task of changes.tasks) {
      const before = this.tasks.get(task.id);
      this.checkEnding(task, before, changes);
      this.checkStop(task, before, fleet, context);
      this.checkBounds(task, before, changes, fleet, context);
      this.tasks.set(task.id, task);
    }
    this.checkWaits(event, changes, fleet, context);
    for (const { name, pause } of changes.accounts) {
      const isNewlyStuck = pause?.until === null && fleet.accounts.get(name)?.pause?.until !== null;
      ensure(
        !isNewlyStuck || this.notices.some(({ subject }) => subject === `agent:${name}`),
        1,
        `${name} needs a person, and no notice says so`,
      );
    }
  }

  /** No wait goes on for long unless a notice has told of it, and none goes on for ever. */
  private checkWaits(event: Event, changes: Changes, fleet: Fleet, { now }: Context): void {
    const isTold = (subject: string) => this.notices.some((notice) => notice.subject === subject);
    const result = 'result' in event && !isEmpty(changes) ? event.result : undefined;
    if (result?.kind === 'error' && result.isAway) {
      for (const { absence } of [...changes.tasks, ...changes.queues]) {
        const waited = now - (absence?.since ?? now);
        ensure(waited < 60_000 || isTold(absence.subject), 1, 'a remote has long been away, and no notice says so');
        ensure(waited < 25 * 3_600_000, 6, 'a remote is waited for without end');
      }
    }
    const queue = event.type === 'queue_result' && fleet.queues.get(event.queue);
    if (!queue || result?.kind !== 'moved' || queue.job?.stop) return;
    for (const id of queue.batch) {
      const round = this.rounds.get(id) ?? {};
      const moves = (round.moves ?? 0) + 1;
      round.moves = moves;
      ensure(
        moves <= 5 || isTold(`queue:${queue.key}`),
        1,
        `the target keeps moving under ${id}, and no notice says so`,
      );
      ensure(moves <= 20, 6, `${id} has tried ${moves} times to catch its target`);
    }
  }

  private settle(event: Event, changes: Changes): void {
    for (const which of changes.settled) {
      for (const notice of this.open().filter(({ seq, subject, kind }) =>
        'seqs' in which ? which.seqs.includes(seq) : which.subject === subject && (which.kind ?? kind) === kind,
      )) {
        const isEnding = notice.kind === 'done' || notice.kind === 'escalated';
        const bySomeone =
          event.type === 'ack' ||
          // A team that fixes what escalated is judged again, with a notice of its own.
          (event.type === 'markers' && notice.kind === 'escalated' && event.markers[0].task === notice.task) ||
          actedOn(event, ['retry', 'accept', 'cancel', 'merge', 'check', 'open']).some((task) => task === notice.task);
        const isReplaced =
          event.type !== 'markers' &&
          changes.notices.some(({ subject, kind }) => subject === notice.subject && kind !== 'blocked');
        ensure(
          !isEnding || bySomeone || isReplaced,
          3,
          `the notice of ${notice.task} was closed unseen, by ${event.type}`,
        );
        notice.state = which.state;
      }
    }
  }

  private checkEnding(task: Task, before: Task | undefined, changes: Changes): void {
    const { notices } = changes;
    const hasJustEnded =
      hasEnded(task) && (JSON.stringify(before?.phase) !== JSON.stringify(task.phase) || isReopened(task, changes));
    const written = notices.filter((notice) => notice.task === task.id && !['blocked', 'ready'].includes(notice.kind));
    ensure(
      written.length === (hasJustEnded ? 1 : 0),
      3,
      `${task.id} went from ${before?.phase.kind} to ${stateOf(task)} with ${written.length} notices`,
    );
    const isByMarker = lastWorker(task)?.marker !== undefined;
    ensure(
      !hasJustEnded || isByMarker || this.open(`task:${task.id}`).length <= 1,
      3,
      `${task.id} has two open notices`,
    );
    if (hasJustEnded) this.machine.forge?.onEscalated(task);
    if (stateOf(task) !== 'done') return;
    ensure(
      ['PASS', 'UNCHECKED', 'ACCEPTED'].includes(task.overall ?? ''),
      2,
      `${task.id} is done with ${task.overall}`,
    );
    const passed = this.machine.passed.get(task.work?.commit ?? '');
    // An answer that has changed nothing meets only its own goals.
    const due = task.gate.checks.filter(({ goal }) => goal || !task.spec.readOnly || task.work?.fileCount !== 0);
    const isChecked = due.length > 0 && due.every(({ run }) => passed?.has(run));
    ensure(
      task.overall !== 'PASS' || isChecked,
      2,
      `${task.id} is PASS on ${task.work?.commit}, which was not checked`,
    );
    const oldTests = this.machine.oldTests.get(task.work?.commit ?? '');
    const holds =
      !oldTests || !task.work?.fileCount || due.every(({ run }) => this.machine.passed.get(oldTests)?.has(run));
    const mayChangeTests = task.spec.changesTests || task.spec.reverts || task.gate.reviewer !== null;
    ensure(task.overall !== 'PASS' || holds || mayChangeTests, 2, `${task.id} is PASS, and fails the old tests`);
    ensure(
      !(task.merged && 'commit' in task.merged) || this.machine.landed.has(task.id),
      1,
      `${task.id} is called merged, and is not`,
    );
  }

  private checkStop(task: Task, before: Task | undefined, fleet: Fleet, context: Context): void {
    if (!jobOf(task)?.stop || jobOf(before)?.stop) return;
    const isOverBudget =
      task.tally.usd >= (context.rules('').budget_usd ?? Infinity) || fleet.ledger.spend.usd >= context.dailyBudgetUsd;
    ensure(
      endingOf(task)?.state === 'cancelled' || isOverBudget || task.openedBy,
      5,
      `${task.id} was stopped at no limit`,
    );
  }

  private checkBounds(task: Task, before: Task | undefined, changes: Changes, fleet: Fleet, context: Context): void {
    const rules = context.rules('');
    const round = this.rounds.get(task.id) ?? { firstAttempt: task.attempts.length, failures: 0 };
    this.rounds.set(task.id, round);
    // Work that is claimed after the last death may be sent back once more. Its failures go on counting.
    if (isReopened(task, changes)) round.firstAttempt = task.attempts.length;
    const news = changes.journal.filter((entry) => entry.task === task.id).map(({ type }) => type);
    // Work that is in a pull request has passed, so the gate's failures count anew.
    if (news.includes('round') || news.includes('catching_up')) round.failures = 0;
    if (news.includes('round')) round.feedback = (round.feedback ?? 0) + 1;
    const mostRounds = (rules.forge?.max_rounds ?? 0) + task.messages.length;
    ensure((round.feedback ?? 0) <= mostRounds, 6, `${task.id} has had ${round.feedback} rounds of feedback`);
    round.failures += changes.journal.filter((entry) => entry.task === task.id && entry.type === 'failed').length;
    const started = task.attempts[before?.attempts.length ?? 0];
    if (!started) return;
    ensure(round.failures < task.gate.maxFailures, 6, `${task.id} started again after ${round.failures} failures`);
    // A marker tells of work that heeler did not start.
    if (started.marker !== undefined) return;
    ensure(
      started.role === 'reviewer' || !(task.openedBy || task.isByHand),
      4,
      `${task.id} started where a person is at work`,
    );
    ensure((task.spec.pin ?? started.host) === started.host, 4, `${task.id} started away from ${task.spec.pin}`);
    ensure(started.host !== 'c' || started.agent !== 'third', 1, `${task.id} started on a host that lacks its agent`);

    const attempts = task.attempts.slice(round.firstAttempt);
    const deaths = attempts.filter(
      ({ death, resumed }) => death && COUNTED.includes(death.cause) && !(death.conversationLost && resumed),
    );
    ensure(deaths.length < rules.watchdog.max_deaths, 6, `${task.id} started again after ${deaths.length} deaths`);
    const spent = attempts.reduce((sum, { usd }) => sum + (usd ?? 0), 0);
    ensure(spent < (rules.budget_usd ?? Infinity) + 1e-6, 6, `${task.id} started again after $${spent}`);
    // heeler does not start an attached agent, so no pause can hold it.
    if (task.spec.attached && started.role === 'worker') return;
    const { pause, held } = fleet.accounts.get(started.agent) ?? {};
    ensure(!(held ?? fleet.ledger.held), 6, `${task.id} started on ${started.agent}, which is held`);
    ensure(
      !pause ||
        (pause.until !== null && pause.until <= context.now) ||
        (pause.isDoubtful && !pause.metBy?.includes(task.id)),
      6,
      `${task.id} started on ${started.agent}, which is paused`,
    );
    const { day, usd } = fleet.ledger.spend;
    const isSpent = day === Math.floor(context.now / 86_400_000) && usd >= context.dailyBudgetUsd;
    ensure(task.payer !== 'api_key' || !isSpent, 6, `${task.id} started on a key that has paid $${usd} today`);
  }

  private checkLeases(fleet: Fleet, context: Context): void {
    const { idle } = fleet.ledger.pool;
    const leases = [
      ...idle,
      ...[...this.tasks.values()].map(({ lease }) => lease),
      ...fleet.owedJobs().map(({ job }) => job.lease),
    ];
    const names = leases.flatMap((lease) => lease?.name ?? []);
    ensure(new Set(names).size === names.length, 5, 'a workspace has two holders');
    const here = idle.filter(({ host }) => host === context.host);
    ensure(here.reduce((sum, { bytes }) => sum + bytes, 0) <= context.poolBytes, 6, 'the pool is over its size');
    const ofOnePlace = here.filter(({ place }) => place === here[0].place);
    ensure(ofOnePlace.length <= context.concurrency + 1, 6, 'the pool holds too many workspaces');
  }

  /** Something must be going to happen to every task that has not ended. */
  checkNoneForgotten(fleet: Fleet, context: Context): void {
    this.checkLeases(fleet, context);
    const busy = [...fleet.busy.values()];
    const here = busy.filter(({ host }) => host === context.host).length;
    ensure(here <= context.concurrency, 6, `${here} tasks hold slots`);
    ensure(busy.filter(({ spec }) => spec.team === 'solo').length <= 1, 6, 'a team is over its limit');
    for (const task of fleet.tasks.values()) {
      const isInQueue = [...fleet.queues.values()].some(
        ({ job, batch, waiting }) => job && (batch.includes(task.id) || waiting.includes(task.id)),
      );
      const waitsForParent = task.parents.some(({ id, result }) => {
        const parent = this.tasks.get(id) as Task;
        return !result && (!hasEnded(parent) || isEscalated(parent));
      });
      ensure(
        jobOf(task) || stateOf(task) === 'queued' || isInQueue || waitsForParent || task.openedBy,
        1,
        `${task.id} is ${stateOf(task)}, and nothing is owed`,
      );
    }
  }
}

function actedOn(event: Event, kinds: string[]): string[] {
  return event.type === 'act'
    ? event.orders.filter(({ action }) => kinds.includes(action.kind)).map(({ task }) => task)
    : [];
}
