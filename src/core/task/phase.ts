import type { Death } from '../death.ts';
import type { ForgeJob } from '../forge/pull.ts';
import type { Evidence, Trial } from '../gate/trial.ts';
import type { Owed } from '../owed.ts';
import type { Lease } from '../pool/state.ts';

export type EndState = 'done' | 'escalated' | 'cancelled';
/** The public names of the phases. */
export const TASK_STATES = [
  'queued',
  'waiting',
  'running',
  'checking',
  'merging',
  'in_review',
  'done',
  'escalated',
  'cancelled',
] as const;
export type TaskState = (typeof TASK_STATES)[number];
export type Role = 'worker' | 'reviewer';

export type Reason =
  | 'max_failures'
  | 'max_deaths'
  | 'max_conflicts'
  | 'max_rounds'
  | 'ci_failed'
  | 'timeout'
  | 'budget'
  | 'setup_failed'
  | 'check_cannot_run'
  | 'base_failing'
  | 'needs_review'
  | 'no_change'
  | 'check_failed'
  | 'review_failed'
  | 'permission_denied'
  | 'blocked'
  | 'dependency_cancelled'
  | 'merge_failed'
  | 'died'
  | 'no_schedule_id'
  | 'cannot_dispatch'
  | 'cleanup_failed'
  | 'error';

/** A place under the concurrency limits, held from dispatch until the gate is through. */
export interface Slot {
  /** The agent whose limit it counts against; null once that agent has exited. */
  agent: string | null;
  /** The one attempt that may try a paused account. */
  probe: boolean;
  /** A replacement that has shown no sign of life yet. */
  recovering: boolean;
}

export interface Ending {
  state: EndState;
  reason: Reason | null;
  detail: string;
  /** It was cancelled from outside heeler, so its owner does not know yet. */
  isByOthers?: true;
}

export const DONE: Ending = { state: 'done', reason: null, detail: '' };

export type TaskJob =
  | { kind: 'backoff' }
  | { kind: 'prepare' }
  | { kind: 'work' }
  /** `inspect` also reads the changes for the gate. */
  | { kind: 'save'; inspect: boolean }
  /** A trial of the work has no lease: it is made in the task's own workspace. */
  | { kind: 'verify'; trial: Trial; lease: Lease | null }
  | { kind: 'review'; lease: Lease | null }
  | { kind: 'hooks'; lease: Lease; mayReformat: boolean }
  | { kind: 'publish' }
  | ForgeJob
  | { kind: 'release' };

export type JobOf<Kind extends TaskJob['kind']> = Owed<Extract<TaskJob, { kind: Kind }>>;

/** What a running agent has said through `heeler done` or `heeler blocked`. */
export interface Claim {
  blocked: boolean;
  text: string;
}

/**
 * Where a task stands. An `ending` beside a job has been decided, and is announced when nothing more is owed.
 * A `slot` is null where the task did not wait in line: it is attached, or a person has sent it on.
 */
export type Phase =
  /** For the tasks that it follows, or for the person who has opened its workspace. */
  | { kind: 'waiting' }
  | { kind: 'queued'; role: Role }
  | { kind: 'backoff'; job: JobOf<'backoff'>; role: Role; ending: Ending | null }
  | { kind: 'preparing'; job: JobOf<'prepare'>; slot: Slot | null; ending: Ending | null }
  | {
      kind: 'running';
      job: JobOf<'work' | 'review'>;
      slot: Slot | null;
      ending: Ending | null;
      claim: Claim | null;
      /** Why the agent was told to stop, if not for a cancellation. */
      stoppedFor: Death | null;
    }
  | { kind: 'saving'; job: JobOf<'save'>; slot: Slot | null; ending: Ending | null; shownAs: TaskState }
  | { kind: 'checking'; job: JobOf<'verify'>; slot: Slot | null; ending: Ending | null; evidence: Evidence }
  /** The repository's hooks judge the commit that it is to land as. */
  | { kind: 'committing'; job: JobOf<'hooks'>; ending: Ending | null }
  | { kind: 'publishing'; job: JobOf<'publish'>; ending: Ending | null }
  /** Its pull request is open on a forge. */
  | { kind: 'in_review'; job: Owed<ForgeJob>; ending: Ending | null }
  /** In a merge queue, which owes the jobs. */
  | { kind: 'merging'; ending: Ending | null }
  | { kind: 'releasing'; job: JobOf<'release'>; ending: Ending; shownAs: TaskState }
  | { kind: 'ended'; ending: Ending; at: number };

export type PhaseOf<Kind extends Phase['kind']> = Extract<Phase, { kind: Kind }>;

interface HasPhase {
  phase: Phase;
}

export function stateOf({ phase }: HasPhase): TaskState {
  switch (phase.kind) {
    case 'waiting':
    case 'queued':
    case 'checking':
    case 'merging':
    case 'in_review':
      return phase.kind;
    case 'backoff':
      return 'waiting';
    case 'preparing':
      return 'running';
    case 'running':
      return phase.job.kind === 'review' ? 'checking' : 'running';
    case 'committing':
    case 'publishing':
      return 'merging';
    case 'saving':
    case 'releasing':
      return phase.shownAs;
    case 'ended':
      return phase.ending.state;
  }
}

/** Only a person's request can change a task that has ended. */
export function hasEnded({ phase }: HasPhase): boolean {
  return phase.kind === 'ended';
}

export function isEscalated(task: HasPhase | undefined): boolean {
  return task?.phase.kind === 'ended' && task.phase.ending.state === 'escalated';
}

export function endedAtOf({ phase }: HasPhase): number | null {
  return phase.kind === 'ended' ? phase.at : null;
}

export function endingOf({ phase }: HasPhase): Ending | null {
  return 'ending' in phase ? phase.ending : null;
}

export function jobOf(task: HasPhase | undefined): Owed<TaskJob> | null {
  return task && 'job' in task.phase ? task.phase.job : null;
}

export function slotOf({ phase }: HasPhase): Slot | null {
  return 'slot' in phase ? phase.slot : null;
}

export function claimOf({ phase }: HasPhase): Claim | null {
  return phase.kind === 'running' ? phase.claim : null;
}

/** Which agent the task has, or waits for. */
export function roleOf({ phase }: HasPhase): Role {
  if (phase.kind === 'running') return phase.job.kind === 'review' ? 'reviewer' : 'worker';
  return 'role' in phase ? phase.role : 'worker';
}
