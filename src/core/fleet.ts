import type { Account } from './account/account.ts';
import { required } from './errors.ts';
import type { IssueNotes, IssueWatch, NoteJob } from './forge/issue.ts';
import type { Host } from './hosts/host.ts';
import type { QueueJob } from './jobs.ts';
import type { MergeQueue } from './merge/state.ts';
import type { Notice } from './notice.ts';
import type { Owed } from './owed.ts';
import type { Pool } from './pool/state.ts';
import type { TaskJob } from './task/phase.ts';
import { hasEnded, jobOf, slotOf } from './task/phase.ts';
import type { Task } from './task/task.ts';

/** The facts that belong to no one task, account or queue. */
export interface Ledger {
  tasksAdded: number;
  noticesWritten: number;
  /** `heeler pause`, for every agent that does not say otherwise. */
  held: boolean;
  /** What has been paid for by use on one local day, counted in days since 1970. */
  spend: { day: number; usd: number };
  /** The last day on which work of unknown cost was paid for by use. */
  unpricedDay?: number;
  /** The subjects of the fleet-wide troubles that have a notice. */
  alarms: string[];
  pool: Pool;
  issueWatches?: IssueWatch[];
  issueNotes?: IssueNotes;
}

export interface JournalEntry {
  task: string;
  seq: number;
  at: number;
  type: string;
  text: string;
}

/** One measurement for the statistics. */
export interface Count {
  agent: string;
  team: string | null;
  metric: string;
  value: number;
}

/** The outcome of one decision. It is stored in one transaction. */
export interface Changes {
  tasks: Task[];
  accounts: Account[];
  queues: MergeQueue[];
  hosts: Host[];
  ledger: Ledger | null;
  journal: JournalEntry[];
  counts: Count[];
  /** Applied before `notices` are written. */
  settled: (
    | { subject: string; kind?: Notice['kind']; state: 'acked' | 'closed' }
    | { seqs: number[]; state: 'acked' }
  )[];
  notices: Notice[];
  /** The workspaces that have left the pool, and are to be deleted. */
  evicted: string[];
}

export type State = Pick<Changes, 'tasks' | 'accounts' | 'queues' | 'hosts' | 'ledger'>;

export function asChanges(state: State): Changes {
  return { ...state, journal: [], counts: [], settled: [], notices: [], evicted: [] };
}

export function isEmpty({ ledger, ...lists }: Changes): boolean {
  return ledger === null && Object.values(lists).every((list) => list.length === 0);
}

/** The state that decisions are made on: everything but the settled tasks, with the indexes that dispatch needs. */
export class Fleet {
  readonly tasks = new Map<string, Task>();
  readonly accounts = new Map<string, Account>();
  readonly queues = new Map<string, MergeQueue>();
  readonly hosts = new Map<string, Host>();
  ledger: Ledger = {
    tasksAdded: 0,
    noticesWritten: 0,
    held: false,
    spend: { day: 0, usd: 0 },
    alarms: [],
    pool: { made: 0, idle: [] },
  };
  /** The queued tasks, in the order in which they should start. */
  readonly line: Task[] = [];
  /** The tasks that hold a slot. */
  readonly busy = new Map<string, Task>();
  /** The tasks that owe a job. */
  readonly owing = new Map<string, Task>();

  apply(changes: State): void {
    for (const task of changes.tasks) {
      this.drop(task.id);
      if (!hasEnded(task)) this.put(task);
    }
    for (const account of changes.accounts) this.accounts.set(account.name, account);
    for (const queue of changes.queues) this.queues.set(queue.key, queue);
    for (const host of changes.hosts) {
      if (host.isForgotten) this.hosts.delete(host.name);
      else this.hosts.set(host.name, host);
    }
    this.ledger = changes.ledger ?? this.ledger;
  }

  /** Those of the tasks, the queues and the issues, each with the host that is to do it. */
  owedJobs(): { job: Owed<TaskJob | QueueJob | NoteJob>; host?: string }[] {
    const ofTasks = [...this.owing.values()].map((task) => ({ job: jobOf(task), host: task.host }));
    const owners = [...ofTasks, ...this.queues.values(), ...(this.ledger.issueNotes?.due ?? [])];
    return owners.flatMap(({ job, host }) => (job ? { job, host } : []));
  }

  /** The names of the pool's workspaces that are idle or leased. */
  pooledNames(): Set<string> {
    const ofJobs = this.owedJobs().map(({ job }) => ('lease' in job ? job.lease : null));
    const leases = [...this.ledger.pool.idle, ...ofJobs, ...[...this.tasks.values()].map(({ lease }) => lease)];
    return new Set(leases.flatMap((lease) => lease?.name ?? []));
  }

  private put(task: Task): void {
    this.tasks.set(task.id, task);
    if (jobOf(task)) this.owing.set(task.id, task);
    if (slotOf(task)) this.busy.set(task.id, task);
    if (task.phase.kind === 'queued') this.line.splice(this.placeInLine(task), 0, task);
  }

  private drop(id: string): void {
    const task = this.tasks.get(id);
    if (task?.phase.kind === 'queued') this.line.splice(this.placeInLine(task), 1);
    this.tasks.delete(id);
    this.busy.delete(id);
    this.owing.delete(id);
  }

  private placeInLine(task: Task): number {
    let [low, high] = [0, this.line.length];
    while (low < high) {
      const middle = (low + high) >>> 1;
      const other = required(this.line[middle], 'a task in the line');
      const isAhead = (task.spec.priority - other.spec.priority || other.seq - task.seq) < 0;
      if (isAhead) low = middle + 1;
      else high = middle;
    }
    return low;
  }
}
