import { decide } from '../../src/core/decide.ts';
import { nextTick } from '../../src/core/dispatch.ts';
import { Refusal } from '../../src/core/errors.ts';
import type { Event } from '../../src/core/events.ts';
import { Fleet, isEmpty } from '../../src/core/fleet.ts';
import type { JobResult } from '../../src/core/jobs.ts';
import type { Context, Rules } from '../../src/core/rules.ts';
import { endingOf, jobOf } from '../../src/core/task/phase.ts';
import type { Task } from '../../src/core/task/task.ts';
import { Random } from '../support/random.ts';
import { Auditor } from './auditor.ts';
import { SimulatedChannel } from './channels.ts';
import { Forge } from './forge.ts';
import { Hosts } from './hosts.ts';
import { type Activity, Machine } from './machine.ts';
import { Person } from './person.ts';
import { ensure } from './violation.ts';

export const TASKS_PER_RUN = 20;
const STEPS = { faulty: 400, toSettle: 20_000 };

/** In these histories, all work that is to be merged goes through pull requests. */
export function hasForge(seed: number): boolean {
  return seed % 6 === 0;
}

/** A job that the machine has begun. */
interface Begun {
  activity: Activity;
  duty: Duty;
  result?: JobResult;
}

interface Duty {
  job: { id: string; notBefore: number; stop: boolean };
  task?: Task;
  host: string | undefined;
  begin(): Activity;
  report(result: JobResult): Event;
}

/** Drives the real core through one seeded history. It throws at the first broken promise. */
export function simulate(seed: number): { endings: Record<string, number>; events: number } {
  try {
    return new Simulation(seed).run();
  } catch (error) {
    (error as Error).message += ` (seed ${seed}; replay with: npm run simulate -- --seed ${seed})`;
    throw error;
  }
}

class Simulation {
  private readonly random: Random;
  private readonly machine: Machine;
  private readonly auditor: Auditor;
  private readonly person: Person;
  private readonly channels: SimulatedChannel[];
  private readonly rules: Rules;
  private readonly concurrency: number;
  private readonly hosts: Hosts;
  private readonly begun = new Map<string, Begun>();
  /** Events that have been handled, or lost, and may yet turn up again. */
  private readonly echoes: Event[] = [];
  private fleet = new Fleet();
  private now = 1_800_000_000_000;
  private lowDisk: string | null = null;
  private lastDecisionAt = 0;
  private events = 0;

  constructor(seed: number) {
    const random = new Random(seed);
    this.random = random;
    this.machine = new Machine(random);
    this.auditor = new Auditor(this.machine);
    this.person = new Person(random, this.auditor, hasForge(seed));
    this.channels = [new SimulatedChannel(random, 'ordinary'), new SimulatedChannel(random, 'escalation')];
    this.concurrency = random.between(1, 8);
    this.hosts = new Hosts(random, this.concurrency);
    if (hasForge(seed)) this.machine.forge = this.newForge();
    this.rules = {
      forge: this.machine.forge?.rules,
      timeout: random.between(1, 6) * 3_600_000,
      budget_usd: random.chance(0.5) ? random.between(2, 10) : undefined,
      watchdog: { max_deaths: random.between(1, 4), max_recoveries: random.between(1, 3), backoff: 10_000 },
      merge: { max_conflicts: 2 },
      agents: { first: { fallback: 'second' }, second: { fallback: 'first', concurrency: 2 }, third: {} },
      teams: { solo: { concurrency: 1 } },
    };
  }

  run(): ReturnType<typeof simulate> {
    const { random, person, hosts } = this;
    this.calmHosts();
    for (let step = 0; step < STEPS.faulty * (this.machine.forge ? 2 : 1); step++) {
      if (step % 50 === 0 && step < 200)
        this.submit(person.addTasks(TASKS_PER_RUN / 4, hosts.areSeveral), hosts.names[step % 100 === 0 ? 0 : 1]);
      if (random.chance(0.02)) this.crash();
      if (hosts.areSeveral && random.chance(0.15)) this.troubleHosts();
      if (random.chance(0.02)) this.lowDisk = this.lowDisk || random.chance(0.7) ? null : 'full';
      if (random.chance(0.003)) this.machine.awayUntil = this.now + random.between(1, 30) * 3_600_000;
      if (random.chance(0.002)) this.machine.rush = random.between(1, 30);
      if (random.chance(0.08) && this.echoes.length > 0) this.submit(random.pick(this.echoes));
      if (random.chance(0.15)) this.submit(person.meddle(this.now));
      // A crash may come between an event and the dispatch that follows it.
      if (random.chance(0.9)) this.dispatch();
      this.advance();
      if (random.chance(0.3)) for (const channel of this.channels) channel.pump(this.auditor.open(), this.now, true);
    }

    this.machine.faulty = false;
    this.lowDisk = null;
    this.calmHosts();
    const isOver = () => this.fleet.tasks.size === 0 && !this.fleet.ledger.issueNotes?.due.length;
    for (let step = 0; !isOver(); step++) {
      ensure(step < STEPS.toSettle, 6, 'the tasks never settle');
      this.dispatch();
      // A watch never comes to rest, so the person does not wait for that.
      for (const event of person.leaveReviews(this.fleet)) this.submit(event);
      if (this.advance() || isOver()) continue;
      this.calmHosts();
      this.submit({ type: 'survey' });
      if (this.auditor.open('hosts').length > 0 && hosts.bringBack()) {
        this.calmHosts();
        continue;
      }
      const response = person.respond(this.fleet);
      ensure(response, 1, `${[...this.fleet.tasks.keys()]} cannot go on, and no notice says so`);
      this.submit(response);
    }
    ensure(this.auditor.tasks.size === TASKS_PER_RUN, 1, 'a task has vanished');
    ensure(!this.machine.hasProcesses(), 4, 'an agent outlived its task');
    ensure(!this.auditor.open().some(({ subject }) => subject.startsWith('start:')), 3, 'a wait outlived its attempt');
    this.dispatch();
    ensure(!this.auditor.open().some(({ subject }) => subject.startsWith('away:')), 3, 'a notice outlived its wait');
    ensure(!this.auditor.open().some(({ subject }) => subject.startsWith('pull:')), 3, 'a notice outlived its review');
    for (const channel of this.channels) channel.checkAllArrived(this.auditor.open(), this.now);
    const endings: Record<string, number> = {};
    for (const task of this.auditor.tasks.values()) {
      this.machine.forge?.checkNote(task);
      const { state, reason } = endingOf(task);
      const name = state === 'done' ? `done ${task.overall}` : (reason ?? state);
      endings[name] = (endings[name] ?? 0) + 1;
    }
    return { endings, events: this.events };
  }

  private newForge(): Forge {
    const { machine, auditor } = this;
    return new Forge(this.random, {
      isFaulty: () => machine.faulty,
      task: (id) => auditor.tasks.get(id),
      isTold: (id) => auditor.notices.some(({ subject, state }) => subject === `pull:${id}` && state !== 'closed'),
      hasPassed: (task, commit) =>
        commit === task.work.commit &&
        (task.overall === 'ACCEPTED' || task.gate.checks.every(({ run }) => machine.passed.get(commit)?.has(run))),
      onMerged: (id) => machine.landed.add(id),
    });
  }

  private calmHosts(): void {
    if (this.hosts.areSeveral) for (const event of this.hosts.calm(this.fleet)) this.submit(event);
  }

  private troubleHosts(): void {
    const trouble = this.hosts.trouble(this.fleet);
    if (typeof trouble !== 'string') return void (trouble && this.submit(trouble));
    // A host that is killed takes its agents with it. One that is cut off may have just pushed a merge.
    const isKilled = this.random.chance(0.5);
    for (const begun of this.begun.values()) {
      const hasEffect = begun.activity.agent ? isKilled : !begun.duty.task && this.random.chance(0.5);
      if (begun.duty.host !== trouble || !hasEffect || begun.result) continue;
      begun.result = begun.activity.finish(false);
      if (begun.result.kind === 'ran') begun.result.death = { cause: 'process_gone', evidence: 'the host was killed' };
    }
  }

  /** A job that is no longer owed, and whose result was not taken, has been given up. That result may still come. */
  private endLostJobs(): void {
    const owed = new Set(this.duties().map(({ job }) => job.id));
    for (const [id, { activity, duty, result }] of this.begun) {
      if (owed.has(id) || !this.begun.delete(id)) continue;
      ensure(this.fleet.hosts.get(`${duty.host}`)?.isGone, 4, `${id} was given up, though its host is not gone`);
      if (duty.task) this.machine.lose(duty.task.id);
      const late = result ?? (activity.agent && activity.finish(false));
      if (late) this.echoes.push(duty.report(late));
    }
  }

  private context(host = this.random.pick(this.hosts.present())): Context {
    return {
      host,
      canRun: (task, agent) => this.hosts.canRun(host, task, agent),
      accountOf: (agent) => agent,
      now: Math.max(this.now + this.hosts.skew(host), this.lastDecisionAt),
      utcOffset: 0,
      concurrency: this.concurrency,
      dailyBudgetUsd: 15,
      poolBytes: 150,
      lowDisk: this.lowDisk,
      rules: () => this.rules,
    };
  }

  /** Returns whether anything changed. */
  private submit(event: Event, host?: string): boolean {
    const context = this.context(host);
    this.events += 1;
    try {
      const changes = decide(this.fleet, this.auditor.tasks, event, context);
      this.auditor.record(event, changes, this.fleet, context);
      this.fleet.apply(changes);
      if (!isEmpty(changes)) this.lastDecisionAt = context.now;
      // Also when the host went between two jobs.
      for (const { task, type } of changes.journal) if (type === 'host_gone') this.machine.lose(task);
      if ('result' in event && !isEmpty(changes)) this.begun.delete(event.job);
      else if (this.hosts.areSeveral && !isEmpty(changes)) this.endLostJobs();
      if (['task_result', 'queue_result', 'progress', 'markers'].includes(event.type)) this.echoes.push(event);
      // A client sends its request again when the daemon dies before answering.
      if (event.type === 'act' && this.random.chance(0.1)) this.submit(event);
      return !isEmpty(changes);
    } catch (error) {
      if (error instanceof Refusal && event.type === 'act') return false;
      throw error;
    }
  }

  private dispatch(): void {
    const tickAll = (): boolean =>
      this.hosts.present().filter((host) => this.submit({ type: 'tick' }, host)).length > 0;
    for (let ticks = 0; tickAll(); ticks++) ensure(ticks < 100, 6, 'dispatch never comes to rest');
    this.auditor.checkNoneForgotten(this.fleet, this.context());
  }

  /** A daemon or the database restarts. All that is known afterwards is what was stored. */
  private crash(): void {
    const { accounts, queues, hosts, ledger } = this.fleet;
    const stored = {
      tasks: [...this.auditor.tasks.values()],
      accounts: [...accounts.values()],
      queues: [...queues.values()],
      hosts: [...hosts.values()],
      ledger,
    };
    this.fleet = new Fleet();
    this.fleet.apply(JSON.parse(JSON.stringify(stored)));
  }

  private duties(): Duty[] {
    const { fleet, machine } = this;
    const ofTasks = [...fleet.tasks.values()].flatMap((task): Duty[] => {
      const job = jobOf(task);
      if (!job) return [];
      const begin = () => machine.startForTask(task, job, this.now, this.rules.timeout - task.tally.ms);
      return [
        {
          job,
          task,
          host: task.host,
          begin,
          report: (result) => ({ type: 'task_result', task: task.id, job: job.id, result }),
        },
      ];
    });
    const ofQueues = [...fleet.queues.values()].flatMap((queue): Duty[] => {
      const { job } = queue;
      if (!job) return [];
      const begin = () =>
        machine.startForQueue(
          queue,
          job,
          queue.batch.map((id) => fleet.tasks.get(id) as Task),
          this.now,
        );
      return [
        {
          job,
          host: queue.host,
          begin,
          report: (result) => ({ type: 'queue_result', queue: queue.key, job: job.id, result }),
        },
      ];
    });
    const ofIssues = (fleet.ledger.issueNotes?.due ?? []).map(
      ({ job, host }): Duty => ({
        job,
        host,
        begin: () => machine.startForIssue(job, this.now),
        report: (result) => ({ type: 'note_result', job: job.id, result }),
      }),
    );
    return [...ofTasks, ...ofQueues, ...ofIssues];
  }

  /** Lets the next thing happen. False if nothing ever will. */
  private advance(): boolean {
    const { random, machine } = this;
    const duties = this.duties()
      .filter(({ host }) => !this.hosts.isAway(host))
      .map((duty) => {
        const { id, notBefore, stop } = duty.job;
        if (!this.begun.has(id) && (stop || notBefore <= this.now))
          this.begun.set(id, { activity: duty.begin(), duty });
        const begun = this.begun.get(id);
        return { ...duty, begun, dueAt: stop ? this.now : (begun?.activity.doneAt ?? notBefore) };
      });
    const working = duties.filter(({ begun }) => begun?.activity.agent);
    if (working.length > 0 && random.chance(0.2)) {
      const { task, job, begun } = random.pick(working);
      const progress = {
        working: Boolean(begun?.activity.agent?.working),
        usd: (begun?.activity.agent?.usd ?? 0) / 2,
        payer: null,
        heard: [],
        editWarnings: 0,
        overdue: random.chance(0.1) ? 'simulated' : undefined,
      };
      this.submit({ type: 'progress', task: task?.id as string, job: job.id, progress }, task?.host);
      return true;
    }

    const soonest = duties.reduce((best, duty) => (duty.dueAt < (best?.dueAt ?? Infinity) ? duty : best), duties[0]);
    // Any other job's result may overtake one that is late.
    const next = machine.faulty && soonest && random.chance(0.1) ? random.pick(duties) : soonest;
    const time = Math.min(next?.dueAt ?? Infinity, nextTick(this.fleet, this.context()) ?? Infinity);
    if (time === Infinity) return false;
    this.now = Math.max(this.now, time);
    if (!next?.begun || next.dueAt > this.now) return true;
    next.begun.result ??= next.begun.activity.finish(next.job.stop);
    // A result that is lost is found again, because its job is still owed.
    if (machine.faulty && random.chance(0.05)) this.echoes.push(next.report(next.begun.result));
    else this.submit(next.report(next.begun.result), next.host);
    return true;
  }
}
