import type { NoteJob } from '../../src/core/forge/issue.ts';
import { nextStep } from '../../src/core/forge/next-step.ts';
import type { CiCheck, ForgeJob, ForgeRules, Request, Sighting } from '../../src/core/forge/pull.ts';
import type { JobResult } from '../../src/core/jobs.ts';
import { pullsBeneath } from '../../src/core/task/chain.ts';
import { stateOf } from '../../src/core/task/phase.ts';
import type { Task } from '../../src/core/task/task.ts';
import { workerBrief } from '../../src/core/text/brief.ts';
import { issueStatus } from '../../src/core/text/issue.ts';
import type { Random } from '../support/random.ts';
import { ensure } from './violation.ts';

export const PLACE = { kind: 'github', url: 'forge', repo: 'a/b', headRepo: 'a/b' } as const;

interface Pull {
  number: number;
  task: string;
  state: Sighting['state'];
  base: string;
  comments: Request[];
  needsApproval: boolean;
  /** The head that conflicts with the target. */
  conflicting?: string;
}

/** What the forge can see of the simulation. */
interface Surroundings {
  isFaulty(): boolean;
  task(id: string): Task;
  /** Whether a notice has asked a person to look at the task's pull request. */
  isTold(id: string): boolean;
  hasPassed(task: Task, commit: string): boolean;
  onMerged(id: string): void;
}

/** Pull requests, their CI and their reviewers as they really are. */
export class Forge {
  readonly rules: ForgeRules;
  private readonly pulls: Pull[] = [];
  private readonly tips = new Map<string, string>();
  /** The commit of others that each task's branch has, and its work does not. */
  private readonly foreign = new Map<string, string>();
  private readonly checks = new Map<string, CiCheck[]>();
  private readonly reruns = new Set<string>();
  /** The keys of the comments that have been in an agent's prompt, been answered, or been put to a person. */
  private readonly read = new Set<string>();
  private readonly answered = new Set<string>();
  private readonly escalated = new Set<string>();
  private readonly notes = new Map<string, string>();
  private serial = 0;

  constructor(
    private readonly random: Random,
    private readonly around: Surroundings,
  ) {
    this.rules = { poll: 600_000, max_rounds: random.between(1, 4), merge: random.chance(0.7), trusted: [] };
  }

  private fault(probability: number): boolean {
    return this.around.isFaulty() && this.random.chance(probability);
  }

  /** The commit that preparing the task's workspace takes in, if any. */
  takeIn({ id, behindBranch }: Task): string | undefined {
    const commit = behindBranch ? this.foreign.get(id) : undefined;
    if (commit) this.foreign.delete(id);
    return commit;
  }

  onPrompt(task: Task): void {
    const prompt = workerBrief(task, '', null, null);
    for (const { key, text } of this.pullOf(task)?.comments ?? []) if (prompt.includes(text)) this.read.add(key);
  }

  onEscalated({ pull }: Task): void {
    for (const { key } of pull?.feedback?.requests ?? []) this.escalated.add(key);
  }

  publish(task: Task): JobResult {
    const { id, work, pull } = task;
    const known = pull && !pull.isClosed ? this.pullOf(task) : undefined;
    if (known) this.letPeopleAct(known);
    if (known && known.state !== 'open') return { kind: 'looked', sighting: this.sighting(task, known) };
    if (this.foreign.has(id)) return { kind: 'overtaken' };
    ensure(this.around.hasPassed(task, work.commit), 2, `${work.commit} of ${id} was pushed unchecked`);
    this.tips.set(id, work.commit);
    const open = known ?? this.pulls.find((one) => one.task === id && one.state === 'open') ?? this.open(task);
    if (pull?.beneath.length === 0) open.base = 'main';
    return { kind: 'published', url: id, opened: { number: open.number, base: open.base, messageBody: '' } };
  }

  perform(task: Task, job: ForgeJob, now: number): JobResult {
    const pull = this.pullOf(task);
    if (job.kind === 'reply') for (const { key } of job.replies) this.answered.add(key);
    if (job.kind === 'rerun') this.rerun(task, job.ids);
    if (job.kind === 'reply' || job.kind === 'rerun') return { kind: 'acted', refusal: null };
    this.letPeopleAct(pull);
    const sighting = this.sighting(task, pull);
    if (job.kind === 'watch' || nextStep(task, sighting, this.rules, now).kind !== 'land')
      return { kind: 'looked', sighting };
    if (this.fault(0.3)) return { kind: 'acted', refusal: 'simulated' };
    this.checkMerge(task, pull, sighting);
    this.end(pull, 'merged');
    return { kind: 'looked', sighting: this.sighting(task, pull) };
  }

  note({ task, text }: NoteJob): JobResult {
    this.notes.set(task, text);
    return { kind: 'acted', refusal: null };
  }

  checkNote(task: Task): void {
    ensure(
      !task.spec.issue || this.notes.get(task.id) === issueStatus(task),
      1,
      `the issue of ${task.id} is out of date`,
    );
  }

  private checkMerge(task: Task, { comments, needsApproval }: Pull, { head, checks, beneath }: Sighting): void {
    const { id } = task;
    ensure(this.rules.merge && !needsApproval && beneath === null, 2, `${id} was merged without leave`);
    ensure(this.around.hasPassed(task, head), 2, `${id} was merged at ${head}, which the gate has not passed`);
    ensure(checks.length > 0 && checks.every(({ state }) => state === 'passed'), 2, `${id} was merged without CI`);
    for (const { key } of comments.filter((one) => !this.escalated.has(one.key))) {
      ensure(this.read.has(key), 5, `${id} was merged, and its agent never read ${key}`);
      ensure(this.answered.has(`reply:${key}`), 5, `${id} was merged, and ${key} has no answer`);
    }
  }

  private pullOf({ pull }: Task): Pull | undefined {
    return this.pulls[(pull?.number ?? 0) - 1];
  }

  private open(task: Task): Pull {
    const base = pullsBeneath(task).at(-1)?.branch ?? 'main';
    const pull: Pull = {
      number: this.pulls.length + 1,
      task: task.id,
      state: 'open',
      base,
      comments: [],
      needsApproval: this.random.chance(0.3),
    };
    this.pulls.push(pull);
    return pull;
  }

  private end(pull: Pull, state: Sighting['state']): void {
    pull.state = state;
    this.foreign.delete(pull.task);
    if (state === 'merged') this.around.onMerged(pull.task);
  }

  /** Once the faults are over, people do only what a notice asks for, and merge what heeler no longer watches. */
  private letPeopleAct(pull: Pull): void {
    if (pull.state !== 'open') return;
    const { task: id } = pull;
    if (this.fault(0.25)) {
      const key = `comment${++this.serial}`;
      pull.comments.push({ id: key, key, author: 'writer', text: `<${key}>`, thread: { id: key, path: 'f', line: 1 } });
    }
    if (this.fault(0.1)) this.tips.set(id, `theirs${++this.serial}`) && this.foreign.set(id, this.tips.get(id));
    if (this.fault(0.08)) pull.conflicting = this.tips.get(id);
    if (this.fault(0.2)) pull.needsApproval = false;
    if (this.fault(0.04)) this.end(pull, this.random.pick(['merged', 'closed'] as const));
    else if (!this.around.isFaulty() && this.around.isTold(id)) this.end(pull, 'merged');
  }

  private rerun({ id }: Task, ids: string[]): void {
    const head = this.tips.get(id);
    if (!this.checks.get(head)?.some((check) => ids.includes(check.id))) return;
    ensure(!this.reruns.has(head), 6, `CI was run a third time on ${head}`);
    this.reruns.add(head);
    this.checks.set(head, [{ id: `check${++this.serial}`, name: 'ci', state: 'pending', text: '' }]);
  }

  private checksOf(head: string): CiCheck[] {
    const fresh = (): CiCheck[] =>
      this.fault(0.1) ? [] : [{ id: `check${++this.serial}`, name: 'ci', state: 'pending', text: '', rerun: 'now' }];
    const checks = this.checks.get(head) ?? fresh();
    for (const check of checks)
      if (check.state === 'pending' && !this.fault(0.3)) check.state = this.fault(0.35) ? 'failed' : 'passed';
    this.checks.set(head, checks);
    return structuredClone(checks);
  }

  private sighting(task: Task, pull: Pull): Sighting {
    const head = this.tips.get(task.id);
    const beneath = task.pull.beneath.map(({ number }) => this.pulls[number - 1]);
    for (const one of beneath)
      if (one.state === 'open' && !this.around.isFaulty() && stateOf(this.around.task(one.task)) !== 'in_review')
        this.end(one, 'merged');
    const stack = beneath.findLast(({ state }) => state !== 'merged')?.state ?? (beneath.length > 0 ? 'merged' : null);
    return {
      state: pull.state,
      head,
      base: pull.base,
      mergedAs: null,
      isDraft: false,
      isInMergeQueue: false,
      isBehind: this.fault(0.1),
      review: pull.needsApproval ? 'required' : 'none',
      checks: this.checksOf(head),
      requests: structuredClone(pull.comments.filter(({ key }) => !task.pull.handled.includes(key))),
      strangers: [],
      conflicts: pull.conflicting === head && stack === null ? ['f'] : [],
      beneath: stack,
    };
  }
}
