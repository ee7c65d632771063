import { noticeId } from '../../../core/ids.ts';
import type { NoticeState } from '../../../core/notice.ts';
import { noticesBySeq } from '../../../platform/store/notices.ts';
import { type Database, inBatches, OPEN_STATES } from '../../../platform/store/tables.ts';

export interface Step {
  task_id: string | null;
  text: string;
}

const WORDS: Record<NoticeState, string> = {
  pending: 'written',
  delivered: 'delivered',
  acked: 'acknowledged',
  closed: 'closed, as its cause has cleared',
};

/** Follows each notice from one state to the next. */
export class NoticeSteps {
  private readonly open = new Map<number, NoticeState>();
  private readonly due = new Set<number>();
  private readonly sent = new Set<number>();

  constructor(private readonly database: Database) {}

  /** Starts following the open notices. Returns their task ids. */
  async resume(): Promise<string[]> {
    const rows = await this.openRows();
    for (const { seq, state } of rows) this.open.set(seq, state);
    return rows.flatMap(({ task_id }) => task_id ?? []);
  }

  written(seqs: number[]): void {
    for (const seq of seqs) this.due.add(seq);
  }

  delivered(seqs: number[]): void {
    for (const seq of seqs) this.sent.add(seq);
  }

  /** The steps since the last call. With `all`, also those that no event has named. */
  async take(all: boolean): Promise<Step[]> {
    if (all) {
      const now = new Map((await this.openRows()).map(({ seq, state }) => [seq, state]));
      for (const [seq, state] of this.open) if (now.get(seq) !== state) this.due.add(seq);
    }
    const sent = new Set(this.sent);
    const seqs = [...new Set([...this.due, ...sent])];
    this.due.clear();
    this.sent.clear();
    const steps: Step[] = [];
    for (const batch of inBatches(seqs)) {
      for (const { seq, state, kind, task_id } of await noticesBySeq(this.database, batch)) {
        const before = this.open.get(seq);
        const words = [
          before === undefined && WORDS.pending,
          before === 'delivered'
            ? sent.has(seq) && 'sent again'
            : (sent.has(seq) || state === 'delivered') && WORDS.delivered,
          !OPEN_STATES.includes(state) && WORDS[state],
        ];
        for (const word of words) if (word) steps.push({ task_id, text: `notice ${noticeId(seq)} (${kind}) ${word}` });
        if (OPEN_STATES.includes(state)) this.open.set(seq, state);
        else this.open.delete(seq);
      }
    }
    return steps;
  }

  private openRows(): Promise<{ seq: number; state: NoticeState; task_id: string | null }[]> {
    return this.database
      .selectFrom('notices')
      .select(['seq', 'state', 'task_id'])
      .where('state', 'in', OPEN_STATES)
      .execute();
  }
}
