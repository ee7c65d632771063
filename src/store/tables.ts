import type { Kysely } from 'kysely';
import type { NoticeKind, NoticeState } from '../core/notice.ts';
import type { TaskState } from '../core/task/task.ts';

/** Times are milliseconds since 1970. A `body` is the core's state as JSON; the columns beside it serve queries. */
export interface Tables {
  tasks: {
    id: string;
    seq: number;
    state: TaskState;
    live: 0 | 1;
    team: string | null;
    ended_at: number | null;
    body: string;
  };
  /** Apart from the tasks, because a prompt can be large and a task is rewritten at every step. */
  prompts: { task_id: string; text: string };
  entities: { kind: 'account' | 'queue' | 'ledger'; name: string; body: string };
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
  };
}

export type Database = Kysely<Tables>;

export const OPEN_STATES: NoticeState[] = ['pending', 'delivered'];

/** Keeps a statement under every database's limit on parameters. */
export function* inBatches<Item>(items: Item[]): Generator<Item[]> {
  for (let start = 0; start < items.length; start += 500) yield items.slice(start, start + 500);
}
