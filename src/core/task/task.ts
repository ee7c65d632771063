import type { Death } from '../death.ts';
import { required } from '../errors.ts';
import type { IssueLink } from '../forge/issue.ts';
import type { Beneath, Pull } from '../forge/pull.ts';
import type { Assessment } from '../gate/assessment.ts';
import type { Absence } from '../notice.ts';
import type { Outcome } from '../outcomes.ts';
import type { Lease } from '../pool/state.ts';
import type { Check, CheckResult, Denial, GateConfig } from './checks.ts';
import { isFailure } from './checks.ts';
import type { Phase, Role } from './phase.ts';

export type Overall = 'PASS' | 'FAIL' | 'ESCALATE' | 'UNCHECKED' | 'ACCEPTED';
/** `extra_usage` is what a subscription bills beyond its limits. */
export type Payer = 'api_key' | 'subscription' | 'extra_usage' | 'unknown';

/** What was asked for. */
export interface Spec {
  title: string;
  /** The subject of its commit, if the user has chosen one. */
  subject?: string;
  /** Its work is to undo the changes between these commits. */
  reverts?: { from: string; to: string; message: string };
  promptHash: string;
  /** The checkout that the task was added in, whose settings it obeys. */
  repo: string;
  /** The checkout that it works on: `repo`, unless its team has a `dir`. */
  checkout: string;
  /** The repository's common git directory; null outside git. */
  gitDir: string | null;
  /** The directory of a task that works in place; null for one with a worktree. */
  sharedDir: string | null;
  /** A branch; null if none was checked out, and then the task starts from `addedOn`. */
  target: string | null;
  addedOn: string | null;
  agent: string;
  team: string | null;
  priority: number;
  readOnly: boolean;
  /** It is meant to change what tests expect. */
  changesTests?: boolean;
  merge: boolean;
  /** Its agent was started by someone else. `late` if heeler heard of it only after it had begun to work. */
  attached: 'early' | 'late' | null;
  firstAttempt: number;
  /** Its id was given with an attempt's number, as its files then have it. */
  numbered?: boolean;
  /** heeler first heard of it from a marker file, when the work was over. */
  fromMarker?: boolean;
  /** What such a task would need for heeler to dispatch it again. */
  lacks?: string;
  timeout: number | null;
  budgetUsd: number | null;
  /** The plan that it was added with: its file and its repository. */
  plan?: string;
  issue?: IssueLink;
  /** Among several hosts: the one that it was added on, whose paths these are. */
  home?: string;
  /** Among several hosts: the address of the git remote through which its work travels. */
  remote?: string;
  /** Among several hosts: the only one that may work on it. A task with no `remote` always has one. */
  pin?: string;
  /** Never stored: `checkout` as its home has it, in a copy that has been given another host's paths. */
  homeCheckout?: string;
}

export interface Verdict {
  verdict: 'pass' | 'fail';
  reason: string;
}

export interface Activity {
  models: string[];
  tokens: { input: number; output: number } | null;
  callsByTool: Record<string, number>;
  editsByFile: Record<string, number>;
  denials: Denial[];
  /** Files in the user's checkout that it changed, which only an agent that is not confined can. */
  changedInCheckout?: string[];
  /** What the model last wrote, if the attempt died. */
  lastSaid?: string;
  /** The paths and patterns that its calls may have written. Absent if it has reported no call. */
  writes?: string[];
  /** Another program started it, and chose its directory and its conversation. */
  isExternal?: true;
}

/** One run of a worker or a reviewer. */
export interface Attempt {
  number: number;
  role: Role;
  agent: string;
  host?: string;
  resumed: boolean;
  /** How many messages the task had when it began. Later ones are not in its prompt. */
  messagesBefore: number;
  startedAt: number;
  endedAt: number | null;
  working: boolean;
  /** How often three edits in a row have failed. */
  editWarnings: number;
  /** How many edits have failed since the last that worked. */
  failedEdits?: number;
  death: Death | null;
  /** When its process ended. If the daemon was away, that is long before `endedAt`. */
  exitedAt?: number;
  /** What the gate or a person made of its work. */
  outcome?: Outcome;
  /** What heeler did about the death. */
  recovery: string | null;
  /** What it asked through `heeler blocked`. */
  question: string | null;
  /** The id in the name of the marker file that it ended with. */
  marker?: string;
  /** A notice says that an outside scheduler has yet to start it. */
  isOverdue?: true;
  usd: number | null;
  isEstimate?: boolean;
  /** The part of `usd` that a subscription covered before it ran into extra usage. */
  prepaidUsd?: number;
  /** It spent tokens that heeler was never told of. */
  unpriced?: true;
  payer?: Payer;
  activity: Activity | null;
}

/** Where the work began. */
export interface Origin {
  /** What the task's changes are measured against: a commit or, in a shared workspace, a snapshot. */
  base: string;
  /** The target's tip when the work began, or last took the target in. Null in a shared workspace. */
  tip: string | null;
  /** Files that merges into the worktree have left for the agent to resolve. */
  conflicts: string[];
  /** The agent has yet to answer for them. */
  hasNewConflicts: boolean;
  /** The latest of those merges as it was left, with its markers. */
  merge?: string;
}

export interface Work {
  /** Null in a shared workspace. */
  commit: string | null;
  /** What holds the files: that commit or, in a shared workspace, a snapshot. */
  snapshot: string;
  /** The first of the changed files, and how many there are. */
  files: string[];
  fileCount: number;
  /** Paths with changes that a commit cannot hold: nested repositories and edited submodules. */
  unsaved: string[];
  /** Known secrets in its files, such as "GH_TOKEN in settings.ini". */
  secrets: string[];
  /** The files in which something has the shape of a secret. */
  suspects: string[];
  /** Some of what the agent left could not be made part of it, and is among the task's `kept`. */
  isPartial: boolean;
  /** In place: how many changed files may be another task's, and what it changed outside its directory. */
  unattributed?: number;
  elsewhere?: string[];
  /** The path of the report that its team wrote under `[files]`. */
  report?: string;
}

/** Something from a worktree that is no part of the work, and was not thrown away. */
export interface Kept {
  what: string;
  /** A ref in the user's repository, or a folder. */
  place: string;
  /** The latest attempt when it was found. */
  attempt: number;
}

export interface Message {
  id: number;
  text: string;
  /** The request that brought it. If `text` is masked, the vault has the original under this. */
  request?: string | null;
  /** The attempt that was given it. */
  heardBy: number | null;
}

export interface Parent {
  id: string;
  /** Null until it is done. */
  result: ParentResult | null;
}

/** What a task that is done hands on to those that follow it. */
export interface ParentResult extends Pick<Spec, 'gitDir' | 'remote' | 'home'> {
  summary: string;
  commit: string | null;
  /** The target's tip on which that commit rests. */
  start: string | null;
  mergedInto: string | null;
  /** The checks that bind the work in that commit, with those of any work that it has inherited. */
  checks: Check[];
  /** The gate that has read that commit's changes; null if they have not all been read. */
  inspectedBy: Inspector | null;
  /** Set if the work has gone to a forge: the pull requests that are still to bring it to the target. */
  pulls?: Beneath[];
}

/** A gate's protected paths, or `person` for work that was accepted. */
export type Inspector = string[] | 'person';

/** What has been used up since the task was added or last retried. */
export interface Tally {
  failures: number;
  failuresByCheck: Record<string, number>;
  deaths: number;
  conflicts: number;
  /** How often the target has moved while its merge was checked. */
  moves?: number;
  /** How often feedback on its pull request has gone to its agent. */
  rounds?: number;
  ms: number;
  usd: number;
  /** It has ended done, so a merge that follows is no second success. */
  wasDone: boolean;
}

export interface TaskLease extends Lease {
  /** The name of its worktree. What a set-up makes may hold absolute paths, so only one with none is renamed. */
  folder: string;
  /** A person has been shown the worktree, and may still write there. It does not go back to the pool. */
  wasShown?: true;
}

/** The process of a `heeler open`. */
export interface Opener {
  pid: number;
  start: string;
  host: string | undefined;
}

export interface Task {
  id: string;
  seq: number;
  spec: Spec;
  gate: GateConfig;
  createdAt: number;

  phase: Phase;
  overall: Overall | null;
  jobsIssued: number;
  /** Among several hosts: the one that does its jobs and has its worktree. */
  host?: string;
  absence?: Absence;
  /** Lets a client send a request again when it never saw the answer. */
  lastRequest: string | null;

  attempts: Attempt[];
  tally: Tally;
  retriedAt: number;
  journalLength: number;
  payer: Payer | null;
  /** `briefed` once the model has answered the prompt, so that it need not be sent again. */
  conversation: { agent: string; id: string; totalUsd: number; briefed: boolean } | null;
  messages: Message[];
  summary: string;

  worktree: string | null;
  /** Null if its worktree does not come from the pool. */
  lease: TaskLease | null;
  /** The pool's workspace that it had last. An agent finds its conversation by the folder. */
  lastLease?: string;
  origin: Origin | null;
  /** The next attempt starts by taking in the target's tip. */
  behindTarget: boolean;
  /** The same, for what others have pushed to its branch on the remote. */
  behindBranch?: boolean;
  /** Its workspace is prepared only to take those in. Unless that conflicts, no agent is started. */
  isCatchingUp?: boolean;
  work: Work | null;
  kept: Kept[];
  /** The paths that were deleted from its worktree, because git ignores them or they are no work. */
  dropped: string[];
  /** The gate's latest findings. */
  results: CheckResult[];
  /** The commit on which the checks last ran. */
  checkedCommit?: string | null;
  assessment: Assessment;
  /** When it was added, or when someone last said `heeler merge`. */
  mergeOrderedAt: number;
  /** The task's own change to the target lies between the commits of `range`. One that had ended before keeps its branch until `gc`. */
  merged: { commit: string; range?: [string, string]; keepsBranch?: true } | { url: string } | null;
  /** Where heeler last left its branch on the remote, for a pull request. */
  pushed?: string;
  /** That branch holds commits of others, so heeler only ever adds to it. */
  sharesBranch?: boolean;
  pull?: Pull;
  /** What its issue has been told last. */
  issueStatus?: string;
  /** The commit message that its agent has written. */
  message?: string;
  /** The work as it was when the task was handed to another agent. Its messages say nothing of the result. */
  handedOverAt?: string;
  /** The subjects that the commit-msg hook has refused. */
  refusedSubjects?: string[];
  /** The work that the repository's hooks have passed, with its message as they left it. */
  judgedByHooks?: { commit: string; message: string };
  /** How many attempts it had when a hook last changed its files. */
  reformattedAt?: number;
  /** A person has sent it to the gate, and no agent is to be started if it fails. */
  isByHand?: boolean;
  openedBy?: Opener;

  /** The orchestrators that its notices wake. */
  owners: string[];
  parents: Parent[];
  followers: string[];
  /** The commits of its own that followers have been given to start from, oldest first. */
  handedOn?: string[];
  wasCancelledWithPlan?: true;
}

export function emptyTally(): Tally {
  return { failures: 0, failuresByCheck: {}, deaths: 0, conflicts: 0, ms: 0, usd: 0, wasDone: false };
}

export function originAt(base: string, tip: string | null): Origin {
  return { base, tip, conflicts: [], hasNewConflicts: false };
}

export function noWork(): Work {
  return {
    commit: null,
    snapshot: '',
    files: [],
    fileCount: 0,
    unsaved: [],
    secrets: [],
    suspects: [],
    isPartial: false,
  };
}

/** Whether its work may go to a remote. What only looks like a secret may, once a person has accepted it. */
export function mayBePushed({ overall }: Task, { secrets, suspects }: Pick<Work, 'secrets' | 'suspects'>): boolean {
  return secrets.length === 0 && (suspects.length === 0 || overall === 'ACCEPTED');
}

/** An attempt of which nothing is known but when it began. */
export function justBegun(now: number): Omit<Attempt, 'number' | 'role' | 'agent' | 'resumed' | 'messagesBefore'> {
  const nothing = { death: null, recovery: null, question: null, usd: null, activity: null };
  return { startedAt: now, endedAt: null, working: false, editWarnings: 0, ...nothing };
}

export function runningAttempt(task: Task): Attempt | undefined {
  const last = task.attempts.at(-1);
  return last?.endedAt === null ? last : undefined;
}

/** For a task that has begun an attempt. */
export function latestAttempt({ id, attempts }: Task): Attempt {
  return required(attempts.at(-1), `an attempt of ${id}`);
}

/** For a task whose workspace has been prepared. */
export function originOf({ id, origin }: Task): Origin {
  return required(origin, `the start of ${id}`);
}

/** For a task whose work has been saved on a branch. */
export function commitOf({ id, work }: Task): string {
  return required(work?.commit, `the commit of ${id}`);
}

/** For a task that has been in review. */
export function pullOf({ id, pull }: Task): Pull {
  return required(pull, `the pull request of ${id}`);
}

/** The remote whose target the task starts from, or null if it starts from the user's own branch. */
export function upstreamOf({ spec, gate, parents }: Task): string | null {
  if (spec.remote) return gate.remote;
  const isForPull = gate.mergeVia === 'pr' && (spec.merge || parents.some(({ result }) => result?.pulls));
  return isForPull && spec.target !== null ? (gate.upstream ?? gate.remote) : null;
}

export function worktreeNameOf({ id, lease }: Task): string {
  return lease?.folder ?? id;
}

/** For a task in a repository. */
export function gitDirOf({ id, spec }: Task): string {
  return required(spec.gitDir, `the repository of ${id}`);
}

export function lastWorker(task: Task): Attempt | undefined {
  return task.attempts.findLast((attempt) => attempt.role === 'worker');
}

export function workersOf({ attempts }: Task): Attempt[] {
  return attempts.filter(({ role }) => role === 'worker');
}

/** Whose the work is: the agent of the latest attempt, which may be a fallback, or before any, the one assigned. */
export function workingAgent(task: Task): string {
  return lastWorker(task)?.agent ?? task.spec.agent;
}

/** The number of the latest attempt or, before any, of the first to come. */
export function attemptNumber(task: Task): number {
  return lastWorker(task)?.number ?? task.spec.firstAttempt;
}

/** Null unless it has landed. An open pull request is no merge yet. */
export function mergedCommit({ merged }: Task): string | null {
  return merged && 'commit' in merged ? merged.commit : null;
}

/** A revert that neither a person nor an agent has added to. */
export function isPlainRevert({ spec, retriedAt, attempts, sharesBranch }: Task): boolean {
  return spec.reverts !== undefined && retriedAt === 0 && attempts.length === 0 && !sharesBranch;
}

export function unresolved(task: Task): CheckResult[] {
  return task.results.filter(isFailure);
}
