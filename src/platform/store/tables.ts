import { type Kysely, SqliteAdapter } from 'kysely';
import type { NoticeKind, NoticeState } from '../../core/notice.ts';
import type { TaskState } from '../../core/task/phase.ts';

/** Times are milliseconds since 1970. A `body` is the core's state as JSON; the columns beside it serve queries. */
export interface Tables {
  tasks: {
    id: string;
    seq: number;
    state: TaskState;
    live: 0 | 1;
    team: string | null;
    repo: string;
    /** That of the latest attempt. */
    agent: string;
    ended_at: number | null;
    body: string;
  };
  /** Separate from `tasks`, because a prompt can be large and a task is rewritten at every step. */
  prompts: { task_id: string; text: string };
  entities: {
    kind: 'account' | 'queue' | 'host' | 'ledger' | 'channel' | 'files' | 'plan';
    name: string;
    body: string;
  };
  journal: { task_id: string; seq: number; at: number; type: string; text: string };
  notices: {
    seq: number;
    kind: NoticeKind;
    subject: string;
    task_id: string | null;
    state: NoticeState;
    text: string;
    created_at: number;
    settled_at: number | null;
    repo: string | null;
    agent: string | null;
    team: string | null;
    /** Owner names, each with a space before and after it. */
    owners: string | null;
  };
  audit: {
    /** From the run and the call, so that recording a call again changes nothing. */
    id: string;
    at: number;
    task_id: string;
    attempt_id: string | null;
    team: string | null;
    repo: string;
    /** A `change` is a file that the saved work differs in, however the agent changed it. */
    kind: 'edit' | 'command' | 'change';
    tool: string;
    outcome: string;
    file: string | null;
    command: string | null;
  };
  /** Running totals, so that statistics cost the same however much has happened, and outlast `gc`. */
  tallies: { day: number; agent: string; team: string; metric: string; count: number; sum: number };
  /** Among several hosts: the latest decisions, from which each brings its copy of the fleet up to date. */
  decisions: { revision: number; body: string };
  /** Among several hosts: batches of log entries. */
  logs: { id: string; task_id: string; at: number; body: string };
  sessions: { id: string; task_id: string | null; updated_at: number; body: string };
}

export type Database = Kysely<Tables>;

export function isSqlite(database: Database): boolean {
  return database.getExecutor().adapter instanceof SqliteAdapter;
}

export const OPEN_STATES: NoticeState[] = ['pending', 'delivered'];

/** Keeps a statement under every database's limit on parameters. */
export function* inBatches<Item>(items: Item[], size = 500): Generator<Item[]> {
  for (let start = 0; start < items.length; start += size) yield items.slice(start, start + size);
}
