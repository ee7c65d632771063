import type { Evidence } from '../gate/trial.ts';
import type { Landed, QueueJob } from '../jobs.ts';
import type { Absence } from '../notice.ts';
import type { Owed } from '../owed.ts';
import type { Task } from '../task/task.ts';

/** The one writer of a target branch. */
export interface MergeQueue {
  key: string;
  /** Names its jobs. */
  name: string;
  gitDir: string;
  /** Among several hosts: the one that does its jobs. */
  host?: string;
  /** Among several hosts: the host whose `gitDir` that is, and the remote with its name there. */
  reach?: { home: string; remote: string; name: string };
  waiting: string[];
  /** The tasks that are being tried together. */
  batch: string[];
  /** How many at the front of `waiting` are known to include one that fails. */
  suspects: number;
  /** The batch on top of the target's tip. */
  candidate: { tip: string; commit: string; carried: string[]; landed?: Landed[]; evidence: Evidence | null } | null;
  /** Why the target cannot be advanced just now. */
  blocked: string | null;
  absence?: Absence;
  job: Owed<QueueJob> | null;
  jobsIssued: number;
}

export function queueKey({ spec }: Task): string {
  return `${spec.target} in ${spec.remote ?? (spec.home ? `${spec.home}:${spec.gitDir}` : spec.gitDir)}`;
}
