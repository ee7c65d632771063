import type { Death } from './death.ts';
import type { NoteJob } from './forge/issue.ts';
import type { Pull, Sighting } from './forge/pull.ts';
import type { Doubt, Survey } from './gate/assessment.ts';
import type { Trial, TrialResult } from './gate/trial.ts';
import type { Owed } from './owed.ts';
import type { Lease } from './pool/state.ts';
import type { CheckResult, GateConfig } from './task/checks.ts';
import type { TaskJob } from './task/phase.ts';
import type { Activity, Origin, Payer, Verdict, Work } from './task/task.ts';

export type QueueJob =
  | { kind: 'integrate' }
  | { kind: 'verify'; trial: Trial; lease: Lease }
  | { kind: 'advance'; from: string; to: string }
  /** Deletes the ref of the queue's merge commit, once the queue has been idle for a while. */
  | { kind: 'release' };

/** What is known of an agent's run so far. */
export interface Progress {
  /** The model has replied, which shows that the account works. */
  working: boolean;
  /** Spent by this run alone; null if the agent does not say. */
  usd: number | null;
  /** heeler has worked `usd` out from tokens. */
  isEstimate?: boolean;
  /** It has worked, and has told neither its cost nor its tokens. */
  unpriced?: boolean;
  payer: Payer | null;
  /** When extra usage ends, if that is what pays. */
  paysUntil?: number;
  /** The part of `usd` that a subscription covered before that. */
  prepaidUsd?: number;
  /** The ids of the messages that the agent has been given while it ran. */
  heard: number[];
  editWarnings: number;
  failedEdits?: number;
  /** Why an outside scheduler may not have started it, once that is overdue. */
  overdue?: string;
}

/** Of a job that had a lease. */
interface LeaseResult {
  /** The size of the workspace, if it has been left in the pool. */
  pooledBytes?: number;
}

export interface AgentResult extends Progress, LeaseResult {
  kind: 'ran';
  /** Null if the agent claims to have finished. */
  death: Death | null;
  summary: string;
  verdict: Verdict | null;
  conversation: { id: string; totalUsd: number } | null;
  ranMs: number;
  exitedAt?: number;
  activity: Activity;
  /** Ending normally is not enough: only a marker file or `heeler done` claims completion. */
  needsClaim?: boolean;
  /** Processes that could not be ended. */
  survivors: number[];
}

/** What the gate needs to know of the changes since the task began. */
export interface Inspection {
  protected: string[];
  /** Files that still hold conflict markers. */
  conflicted: string[];
  /** Signs that the checks were weakened. */
  weakened: Doubt[];
  /** Files in which resolving a conflict has undone a change of the other side. */
  undone?: string[];
  /** Unset outside git. */
  survey?: Survey;
}

/** What one task adds to the target. */
export interface Landed {
  task: string;
  from: string;
  to: string;
  /** For a task that lands with its follower: the commit of its work. */
  work?: string;
}

export interface Integration {
  kind: 'integrated';
  /** The target's tip that the candidate was built on. */
  tip: string;
  commit: string;
  /** The tasks whose own commit has the very tree of the candidate. */
  sameTree: string[];
  conflicts: { task: string; files: string[] }[];
  /** The tasks that were left out, because the user has removed some of their work from the target. */
  undone: string[];
  /** The tasks that were left out, because the target's gate has changed since theirs was read. */
  regated: { task: string; gate: GateConfig }[];
  /** The commits of other tasks that the candidate holds, because their followers are in it. */
  carried: string[];
  /** The tasks that were left out, because the repository's hooks have yet to judge them. */
  unjudged?: string[];
  landed?: Landed[];
}

export type JobResult =
  | { kind: 'waited' }
  /** With `isShared`, here and below, the task's branch on the remote holds commits of others. */
  | { kind: 'prepared'; worktree: string | null; origin: Origin; setupFailure: CheckResult | null; isShared?: boolean }
  | AgentResult
  | { kind: 'saved'; worktree: string | null; origin: Origin; work: Work; inspection: Inspection | null }
  | ({ kind: 'verified' } & TrialResult & LeaseResult)
  /** With `isReformatted`, the task's branch has gained the changes that a hook made. */
  | ({ kind: 'hooked'; message: string; refusal: CheckResult | null; isReformatted: boolean } & LeaseResult)
  /** `opened` is set if a forge has the pull request. */
  | { kind: 'published'; url: string; opened?: Pick<Pull, 'number' | 'base' | 'messageBody'>; isShared?: boolean }
  /** The branch on the remote has commits that the work lacks, so nothing was pushed. */
  | { kind: 'overtaken' }
  | { kind: 'looked'; sighting: Sighting }
  | { kind: 'acted'; refusal: string | null }
  /** The work rests on a commit that the user has removed from the target, so it was not published. */
  | { kind: 'outdated' }
  | ({ kind: 'released' } & LeaseResult)
  | Integration
  /** `tasks` are those whose commits have landed, so that the ones which have ended are at hand. */
  | { kind: 'advanced'; tasks?: string[] }
  | { kind: 'moved' }
  | { kind: 'blocked'; why: string }
  | { kind: 'stopped' }
  /** `isAway` if a remote or a disk is the cause, which may come back by itself. */
  | { kind: 'error'; message: string; isAway?: boolean };

export type ResultOf<Kind extends JobResult['kind']> = Extract<JobResult, { kind: Kind }>;

type Job = TaskJob | QueueJob | NoteJob;

/** What each kind of job can report. Any job can also report an `error`. */
interface ResultKinds {
  backoff: 'waited';
  prepare: 'prepared';
  work: 'ran';
  review: 'ran';
  save: 'saved';
  verify: 'verified';
  hooks: 'hooked';
  publish: 'published' | 'outdated' | 'overtaken' | 'looked' | 'stopped';
  watch: 'looked' | 'stopped';
  reply: 'acted' | 'stopped';
  rerun: 'acted' | 'stopped';
  land: 'looked' | 'acted' | 'stopped';
  note: 'acted';
  release: 'released' | 'stopped';
  integrate: 'integrated';
  advance: 'advanced' | 'moved' | 'blocked';
}

export type ResultFor<Kind extends Job['kind']> = ResultOf<ResultKinds[Kind] | 'error'>;
export type TaskResult = ResultFor<TaskJob['kind']>;
export type QueueResult = ResultFor<QueueJob['kind']>;
export type NoteResult = ResultFor<'note'>;

type Owner = { jobsIssued: number } & ({ id: string } | { name: string });

/** Makes a job for a task or a queue to owe. */
export function newJob<const Made extends Job>(owner: Owner, job: Made, notBefore = 0): Owed<Made> {
  owner.jobsIssued += 1;
  const id = `${'id' in owner ? owner.id : owner.name}~${owner.jobsIssued}`;
  const fresh: Owed<unknown> = { id, notBefore, stop: false, errors: 0 };
  return { ...job, ...fresh };
}

/** Gives a job a new id, so that it is done again. */
export function renew(owner: Owner, job: Owed<Job>, notBefore = 0): void {
  Object.assign(job, newJob(owner, job, notBefore), { errors: job.errors });
}

/** Git can fail for a moment, on a lock that someone else holds. */
const ERROR_DELAYS = [0, 500, 3_000];

/** Renews a failed job, unless it has failed too often. */
export function tryAgain(owner: Owner, failed: Owed<Job>, now: number): boolean {
  const delay = ERROR_DELAYS[failed.errors];
  if (delay === undefined) return false;
  renew(owner, failed, now + delay);
  failed.errors += 1;
  return true;
}
