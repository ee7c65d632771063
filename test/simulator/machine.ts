import type { NoteJob } from '../../src/core/forge/issue.ts';
import { NO_CHANGES, type Survey } from '../../src/core/gate/assessment.ts';
import type { Run } from '../../src/core/gate/trial.ts';
import type { AgentResult, JobResult, QueueJob } from '../../src/core/jobs.ts';
import type { MergeQueue } from '../../src/core/merge/state.ts';
import type { Owed } from '../../src/core/owed.ts';
import type { Check, CheckResult } from '../../src/core/task/checks.ts';
import type { JobOf, TaskJob } from '../../src/core/task/phase.ts';
import { noWork, type Origin, type Task } from '../../src/core/task/task.ts';
import { newObservation } from '../../src/core/watchdog/observation.ts';
import type { Random } from '../support/random.ts';
import { live } from './agents.ts';
import type { Forge } from './forge.ts';
import { ensure } from './violation.ts';

/** A job under way. It outlasts the daemon, as a keeper and a job's directory do. */
export interface Activity {
  doneAt: number;
  /** Has the job's effect on the machine. It is called once, and its result is kept until the core has taken it. */
  finish(stopped: boolean): JobResult;
  /** An agent's process, which a stop ends early. */
  agent?: { usd: number; working: boolean };
}

/** Processes and git as they really are, whatever the core believes. */
export class Machine {
  faulty = true;
  forge?: Forge;
  /** The remote, or the repository's disk, does not answer before this time. */
  awayUntil = 0;
  /** For how many more merges someone commits to the target first. */
  rush = 0;
  /** The trees on which checks have been run, with the commands that passed. */
  readonly passed = new Map<string, Set<string>>();
  /** For each commit of work, the one with the base's tests, if that is due. */
  readonly oldTests = new Map<string, string | undefined>();
  private readonly hooked = new Set<unknown>();
  readonly landed = new Set<string>();
  private readonly alive = new Set<string>();
  private readonly worktrees = new Map<string, { unsaved: boolean }>();
  private readonly heads = new Map<string, string>();
  private readonly contents = new Map<string, string[]>();
  private readonly tips = new Set<string>();
  private readonly failureRates = new Map<string, number>();
  private tip = 'root';
  private serial = 0;

  constructor(private readonly random: Random) {}

  hasProcesses(): boolean {
    return this.alive.size > 0;
  }

  /** The task's host is gone. What was not saved there goes to a side branch when it returns. */
  lose(id: string): void {
    this.worktrees.delete(id);
  }

  private fault(probability: number): boolean {
    return this.faulty && this.random.chance(probability);
  }

  private brief(now: number, finish: Activity['finish'], longest = 60_000): Activity {
    const broken = this.fault(0.04);
    if (now < this.awayUntil)
      return { doneAt: now + 4 * 3_600_000, finish: () => ({ kind: 'error', message: 'away', isAway: true }) };
    return {
      doneAt: now + this.random.between(1, longest),
      finish: broken ? () => ({ kind: 'error', message: 'simulated' }) : finish,
    };
  }

  startForTask(task: Task, job: Owed<TaskJob>, now: number, timeLeft: number): Activity {
    const { id } = task;
    switch (job.kind) {
      case 'backoff':
        return { doneAt: now, finish: () => ({ kind: 'waited' }) };
      case 'work':
      case 'review':
        if (job.kind === 'work') this.forge?.onPrompt(task);
        return this.startAgent(id, job.kind, now, timeLeft);
      case 'prepare':
        return this.brief(now, () => {
          this.worktrees.set(id, this.worktrees.get(id) ?? { unsaved: false });
          if (task.spec.reverts && !this.heads.has(id)) this.heads.set(id, `commit${++this.serial}`);
          const theirs = this.forge?.takeIn(task);
          if (theirs) this.heads.set(id, this.headOf(id) === task.pushed ? theirs : `commit${++this.serial}`);
          const setupFailure = this.fault(0.02) ? this.result({ name: 'setup', run: 'setup' }, 'failed') : null;
          return {
            kind: 'prepared',
            worktree: task.spec.sharedDir ? null : id,
            origin: {
              base: this.tip,
              tip: this.tip,
              conflicts: [],
              ...task.origin,
              hasNewConflicts: Boolean(theirs) && this.fault(0.3),
            },
            setupFailure,
          };
        });
      case 'save':
        return this.brief(now, () => this.save(task, job.inspect));
      case 'verify':
        return this.brief(now, (stopped) => this.verify(job, id, stopped));
      case 'hooks':
        return this.brief(now, () => {
          const status = this.random.pick(['failed', 'failed', 'cannot_run', 'fails_on_base'] as const);
          const refusal = this.fault(0.2)
            ? this.result({ name: this.random.pick(['pre-commit', 'commit-msg']), run: null }, status)
            : null;
          const isReformatted = !refusal && job.mayReformat && this.random.chance(0.3);
          if (isReformatted) this.heads.set(id, `commit${++this.serial}`);
          else if (!refusal) this.hooked.add(task.work?.commit);
          return { kind: 'hooked', message: 'm', refusal, isReformatted, pooledBytes: this.pooledBytes() };
        });
      case 'publish':
        ensure(!task.work?.secrets.length, 5, `a secret of ${id} was pushed`);
        return this.brief(now, () =>
          this.fault(0.2) ? { kind: 'outdated' } : (this.forge?.publish(task) ?? { kind: 'published', url: id }),
        );
      case 'watch':
      case 'reply':
      case 'rerun':
      case 'land':
        return this.brief(now, (stopped) => (stopped ? { kind: 'stopped' } : this.forge.perform(task, job, now)));
      case 'release':
        return this.brief(now, () => {
          ensure(!this.alive.has(id), 4, `the worktree of ${id} was removed under its agent`);
          ensure(!this.worktrees.get(id)?.unsaved, 5, `the worktree of ${id} was removed with unsaved work`);
          this.worktrees.delete(id);
          return { kind: 'released', pooledBytes: task.lease && !task.lease.wasShown ? this.pooledBytes() : undefined };
        });
    }
  }

  startForIssue(job: NoteJob, now: number): Activity {
    return this.brief(now, () => this.forge.note(job));
  }

  startForQueue(queue: MergeQueue, job: Owed<QueueJob>, batch: Task[], now: number): Activity {
    const finish = (stopped: boolean): JobResult => {
      if (job.kind === 'release') return { kind: 'released' };
      if (job.kind === 'verify') return this.verify(job, queue.name, stopped);
      if (job.kind === 'advance') return this.advance(job.from, job.to, batch);
      const regated = batch.filter(() => this.fault(0.03));
      const unjudged = batch.filter(
        (task) => !regated.includes(task) && task.gate.landing && task.judgedByHooks?.commit !== task.work?.commit,
      );
      const merged = queue.batch.filter((id) => ![...regated, ...unjudged].some((task) => task.id === id));
      const clashing = merged.filter(() => this.fault(0.15));
      const fastForward = batch.length === 1 && batch[0].origin?.base === this.tip;
      const commit = fastForward ? (batch[0].work?.commit as string) : `merge${++this.serial}`;
      this.contents.set(
        commit,
        merged.filter((id) => !clashing.includes(id)),
      );
      return {
        kind: 'integrated',
        undone: [],
        unjudged: unjudged.map(({ id }) => id),
        regated: regated.map(({ id, gate }) => ({ task: id, gate })),
        tip: this.tip,
        commit,
        sameTree: fastForward ? queue.batch : [],
        carried: [],
        conflicts: clashing.map((task) => ({ task, files: ['f'] })),
      };
    };
    // Slow, so that tasks pile up behind it.
    return this.brief(now, finish, 3_600_000);
  }

  private startAgent(id: string, kind: 'work' | 'review', now: number, timeLeft: number): Activity {
    ensure(!this.alive.has(id), 4, `a second agent was started on ${id}`);
    this.alive.add(id);
    const { ms, death } = live(this.random, this.faulty, now, timeLeft);
    const agent = { usd: this.random.between(0, 300) / 100, working: !death || this.random.chance(0.4) };
    const worktree = this.worktrees.get(id);
    if (kind === 'work' && worktree && agent.working && !this.fault(0.1)) worktree.unsaved = true;
    const finish = (stopped: boolean): AgentResult => {
      this.alive.delete(id);
      return {
        kind: 'ran',
        ...agent,
        payer: null,
        heard: [],
        editWarnings: 0,
        death: stopped ? { cause: 'process_gone', evidence: 'stopped', blameless: true } : death,
        summary: 'simulated',
        verdict: this.fault(0.1) ? null : { verdict: this.fault(0.2) ? 'fail' : 'pass', reason: '' },
        conversation: { id, totalUsd: 0 },
        ranMs: ms,
        activity: newObservation().activity,
        survivors: this.fault(0.01) ? [1] : [],
        ...(kind === 'review' && { pooledBytes: this.pooledBytes() }),
      };
    };
    return { doneAt: now + ms, finish, agent };
  }

  private save({ id, origin, spec }: Task, inspect: boolean): JobResult {
    ensure(!this.alive.has(id), 4, `the work of ${id} was saved under its agent`);
    const worktree = this.worktrees.get(id);
    if (worktree?.unsaved) this.heads.set(id, `commit${++this.serial}`);
    if (worktree) worktree.unsaved = false;
    const commit = this.headOf(id);
    const [secrets, suspects] = [this.fault(0.02) ? ['s'] : [], this.fault(0.02) ? ['s'] : []];
    const inspection = {
      protected: this.fault(0.03) ? ['p'] : [],
      conflicted: [],
      weakened: this.fault(0.05) ? [{ text: 'w' }] : [],
      survey: this.survey(commit, Boolean(spec.sharedDir)),
    };
    return {
      kind: 'saved',
      worktree: spec.sharedDir ? null : id,
      origin: origin as Origin,
      work: { ...noWork(), commit, snapshot: commit, fileCount: commit === 'root' ? 0 : 1, secrets, suspects },
      inspection: inspect ? inspection : null,
    };
  }

  private survey(commit: string, isInPlace: boolean): Survey {
    const mix = (name: string, chance: number) =>
      this.random.chance(chance) ? { commit: `${commit}-${name}${++this.serial}` } : null;
    const [oldTests, oldCode] = [mix('old-tests', 0.15), mix('old-code', 0.2)];
    const copy = isInPlace && (oldTests || oldCode) ? `${commit}-copy` : null;
    this.oldTests.set(commit, isInPlace ? undefined : oldTests?.commit);
    return {
      ...NO_CHANGES,
      changesCode: this.random.chance(0.5),
      mayLoseTests: this.fault(0.05),
      oldTests,
      oldCode,
      copy,
    };
  }

  private result({ name, run }: Pick<Check, 'name' | 'run'>, status: CheckResult['status']): CheckResult {
    return { name, run, status, output: '', ms: 1 };
  }

  private pooledBytes(): number | undefined {
    return this.fault(0.1) ? undefined : this.random.between(1, 60);
  }

  /** A check on a commit always passes, always fails or is flaky. Now and then one passes without proving anything. */
  private run(commit: string, check: Check): Run {
    const key = `${commit} ${check.run}`;
    const isBase = commit === 'root' || this.tips.has(commit) || commit.startsWith('user');
    const usual = this.fault(check.goal && isBase ? 0.9 : 0.15) ? 1 : 0;
    const failureRate = this.failureRates.get(key) ?? (this.fault(0.1) ? 0.4 : usual);
    this.failureRates.set(key, failureRate);
    if (this.fault(failureRate)) {
      const status = this.random.pick(['failed', 'failed', 'failed', 'failed', 'timed_out', 'cannot_run'] as const);
      return { ...this.result(check, status), at: 0, hasCollided: this.fault(0.1) };
    }
    const passed = {
      ...this.result(check, 'passed'),
      at: 0,
      ranTests: true,
      tests: { ran: this.fault(0.03) ? 1 : 2, failures: [] },
    };
    if (commit.startsWith('commit') && !commit.includes('-old') && check.goal && this.fault(0.05))
      return { ...passed, ranTests: false };
    if (commit.startsWith('commit') && this.fault(0.03)) return { ...passed, edits: { [commit]: 1 } };
    this.passed.set(commit, new Set([...(this.passed.get(commit) ?? []), check.run]));
    return passed;
  }

  private verify({ trial, lease }: JobOf<'verify'>, owner: string, stopped: boolean): JobResult {
    const pooledBytes = lease ? this.pooledBytes() : undefined;
    if (trial.isOptional && this.random.chance(0.5))
      return { kind: 'verified', setupFailure: null, runs: [], pooledBytes };
    if (trial.commit && this.fault(0.02)) {
      const setupFailure = {
        ...this.result({ name: 'setup', run: 'setup' }, 'failed'),
        at: 0,
        isOffline: this.fault(0.3),
      };
      return { kind: 'verified', setupFailure, runs: [], pooledBytes };
    }
    // A stopped job reports only the checks that it got through.
    const runs = trial.checks
      .slice(0, stopped ? 1 : undefined)
      .map((check) => this.run(trial.commit ?? this.headOf(owner), check));
    return { kind: 'verified', setupFailure: null, runs, pooledBytes };
  }

  headOf(id: string): string {
    return this.heads.get(id) ?? 'root';
  }

  private advance(from: string, to: string, batch: Task[]): JobResult {
    if (this.tips.has(to)) return this.land(to);
    if (this.rush-- > 0 || this.fault(0.1)) this.tip = `user${++this.serial}`;
    if (this.tip !== from) return { kind: 'moved' };
    if (this.fault(0.3)) return { kind: 'blocked', why: 'simulated' };
    const unchecked = batch.flatMap((task) => task.gate.checks).find(({ run }) => !this.passed.get(to)?.has(run));
    ensure(!unchecked || to === from, 2, `the target was advanced to ${to}, on which ${unchecked?.run} has not passed`);
    ensure(!batch.some(({ work }) => work?.secrets.length), 5, `a secret was merged in ${to}`);
    ensure(
      batch.every(({ gate, work }) => !gate.landing || this.hooked.has(work?.commit)),
      2,
      `${to} has not met the hooks`,
    );
    this.tip = to;
    this.tips.add(to);
    return this.land(to);
  }

  private land(to: string): JobResult {
    for (const id of this.contents.get(to) ?? []) this.landed.add(id);
    return { kind: 'advanced' };
  }
}
