import { randomUUID } from 'node:crypto';
import { sql } from 'kysely';
import pLimit from 'p-limit';
import { required } from '../../core/errors.ts';
import type { JournalEntry } from '../../core/fleet.ts';
import { type Database, inBatches, type Tables } from '../../platform/store/tables.ts';
import { type LogEntry, PART_BYTES, TaskLogs } from '../../platform/store/task-logs.ts';
import { journalOf } from '../../platform/store/tasks.ts';
import type { Clock } from '../../platform/system/clock.ts';
import { maskShapes } from '../../platform/system/secrets.ts';

export const LOGS_CHANNEL = 'heeler_logs';
const FLUSH_MS = 250;
/** The size of an entry without its text. */
const ENTRY_BYTES = 70;

type Batch = Tables['logs'];

/** The logs of several machines, in the database, so that they can be read anywhere and outlive their host. */
export class SharedLogs extends TaskLogs {
  private readonly oneAtATime = pLimit(1);
  private readonly writer = randomUUID();
  private waiting = new Map<string, { entries: LogEntry[]; bytes: number }>();
  /** The bytes written for each task since its log was last trimmed. */
  private readonly grown = new Map<string, number>();
  private timer: NodeJS.Timeout | undefined;

  constructor(
    private readonly database: Database,
    clock: Clock,
  ) {
    super(clock);
  }

  /** Only informs followers: the journal is already stored, and every host receives it. */
  override note(journal: JournalEntry[]): void {
    for (const entry of journal) this.notifyFollowers(entry.task, [asNote(entry)]);
  }

  async read(task: string): Promise<LogEntry[]> {
    await this.flush();
    const batches = await this.database.selectFrom('logs').select('body').where('task_id', '=', task).execute();
    const notes = (await journalOf(this.database, task)).map(asNote);
    return [...notes, ...batches.flatMap(({ body }): LogEntry[] => JSON.parse(body))].sort((a, b) => a.at - b.at);
  }

  async remove(tasks: string[]): Promise<void> {
    for (const batch of inBatches(tasks))
      await this.database.deleteFrom('logs').where('task_id', 'in', batch).execute();
  }

  /** Another host has stored a batch. */
  onNotified(payload: string): void {
    const [task = '', id = ''] = payload.split(' ');
    if (id.startsWith(this.writer) || this.followers.listenerCount(`task ${task}`) === 0) return;
    this.oneAtATime(async () => {
      const batch = await this.database.selectFrom('logs').select('body').where('id', '=', id).executeTakeFirst();
      if (batch) this.notifyFollowers(task, JSON.parse(batch.body));
    }).catch(() => {});
  }

  override flush(): Promise<void> {
    return this.oneAtATime(async () => {
      const taken = this.waiting;
      this.waiting = new Map();
      try {
        await this.write([...taken].map(([task, { entries }]) => this.batchOf(task, entries)));
      } catch (error) {
        const later = this.waiting;
        this.waiting = new Map();
        for (const [task, { entries }] of [...taken, ...later]) this.keep(task, entries);
        throw error;
      }
    });
  }

  /** While the database is away, or an agent prints faster than it can take, the newest part is kept. */
  protected keep(task: string, entries: LogEntry[]): void {
    const held = this.waiting.get(task) ?? { entries: [], bytes: 0 };
    this.waiting.set(task, held);
    for (const entry of entries) {
      held.entries.push(entry);
      held.bytes += sizeOf(entry);
    }
    let dropped = 0;
    if (held.bytes > 2 * PART_BYTES)
      while (held.bytes > PART_BYTES) held.bytes -= sizeOf(required(held.entries[dropped++], 'a log entry'));
    held.entries.splice(0, dropped);
    this.timer ??= setTimeout(() => {
      this.timer = undefined;
      this.flush().catch(() => {});
    }, FLUSH_MS);
  }

  private batchOf(task: string, entries: LogEntry[]): Batch {
    const at = entries[0]?.at ?? 0;
    return { id: `${this.writer}+${at}`, task_id: task, at, body: JSON.stringify(entries) };
  }

  private async write(batches: Batch[]): Promise<void> {
    for (const some of inBatches(batches)) {
      await this.database
        .insertInto('logs')
        .values(some)
        // A write whose answer was lost is repeated, with whatever has come since.
        .onConflict((conflict) => conflict.column('id').doUpdateSet(({ ref }) => ({ body: ref('excluded.body') })))
        .returning(sql`pg_notify(${LOGS_CHANNEL}, task_id || ' ' || id)`.as('sent'))
        .execute();
    }
    for (const { task_id: task, body } of batches) {
      const grown = (this.grown.get(task) ?? 0) + body.length;
      this.grown.delete(task);
      if (grown < PART_BYTES) this.grown.set(task, grown);
      else await this.cutToSize(task);
    }
    for (const oldest of [...this.grown.keys()].slice(0, -10_000)) this.grown.delete(oldest);
  }

  private async cutToSize(task: string): Promise<void> {
    await sql`delete from logs where id in (
      select id from (
        select id, sum(octet_length(body)) over (order by at desc) - octet_length(body) as newer from logs where task_id = ${task}
      ) sized where newer >= ${PART_BYTES})`.execute(this.database);
  }
}

function sizeOf({ text }: LogEntry): number {
  return text.length + ENTRY_BYTES;
}

/** The fraction keeps the notes of one decision apart, and in order. */
function asNote({ at, seq, text }: Omit<JournalEntry, 'task'>): LogEntry {
  return { at: at + (seq % 1024) / 1024, source: 'heeler', kind: 'note', text: maskShapes(text) };
}
