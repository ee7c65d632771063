import type { Run, TrialResult } from '../../core/gate/trial.ts';
import type { ResultOf } from '../../core/jobs.ts';
import type { Lease } from '../../core/pool/state.ts';
import type { Leftovers } from '../../core/task/leftovers.ts';
import type { Task } from '../../core/task/task.ts';
import type { Change } from '../../platform/git/changes.ts';
import type { Secrets } from '../../platform/secrets/values.ts';
import type { Environment, Home } from '../../platform/system/home.ts';

/** How many paths a task's record lists. */
export const LISTED_FILES = 50;

/** Where a task's work is done. After a crash, any method may be called again with the same context. */
export interface Workspace {
  /** Where the agent and the checks run. */
  readonly dir: string;
  /** Makes it ready for an attempt. */
  prepare(): Promise<ResultOf<'prepared'>>;
  /** Records what the attempt left, and describes all that has changed since the task began. */
  save(inspecting: boolean): Promise<Saved>;
  /** Lets the checks see the saved work. */
  check(checker: Checker): Promise<TrialResult>;
  /** The changes as a patch, with those that a running agent has not saved yet. `options` are those of `git diff`. */
  diff(options: string[], paths?: string[]): Promise<string>;
  /** Gives `review` a copy of the saved work, so that nothing it does can reach the result. */
  withCopy<Result>(lease: Lease | null, review: (copy: ReviewCopy) => Promise<Result>): Promise<Result>;
  /** Frees what the task holds, and loses nothing. */
  release(): Promise<ResultOf<'released'>>;
}

export interface Saved {
  result: ResultOf<'saved'>;
  changes: Change[];
}

/** What a check has done to the files. */
export interface Effects extends Pick<Run, 'edits' | 'leavesFiles'> {
  /** The first of the untracked paths that the checks have left so far. */
  outputs?: string[];
  /** A commit with its edits, and with no others. */
  edited?: string;
}

/** Runs checks in `dir`. After each it calls `afterCheck`, which undoes its edits, so that the next sees the same files. */
export type Checker = (dir: string, afterCheck: (isLast: boolean) => Promise<Effects>) => Promise<Run[]>;

export interface ReviewCopy {
  dir: string;
  describeChanges(): Promise<string>;
}

/** All that a workspace needs of the job that uses it. */
export interface WorkspaceContext {
  home: Home;
  task: Task;
  /** The job's id, and a directory that lasts as long as the job. */
  id: string;
  dir: string;
  callerEnv: Environment;
  abort: AbortSignal;
  /** Does a step unless an earlier daemon has. */
  once<Value>(name: string, step: () => Promise<Value>): Promise<Value>;
  runSetup(step: string, dir: string, hasPackages?: boolean): Promise<Run>;
  /** Resolves when the task has stored the news. */
  report(leftovers: Leftovers): Promise<void>;
  secrets(): Secrets;
  /** For work in place: whether an absolute path is one of heeler's own files, and what only other tasks have edited. */
  isBookkeeping(path: string): boolean;
  editedByOthers(): Promise<Set<string>>;
  /** Whether another task has worked in or around the directory since this one began. */
  hasNeighbours(dir: string): Promise<boolean>;
}
