import { mkdirSync, rmSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { newObservation, type Observation } from '../../core/watchdog/observation.ts';
import type { Database } from '../../platform/store/tables.ts';
import { type Home, PRIVATE_DIRECTORY } from '../../platform/system/home.ts';
import { exclusively } from '../../platform/system/locks.ts';

/** `born` is in seconds from boot, where that is known. */
export interface AgentProcess {
  pid: number;
  start: string;
  born?: number | null;
}

/** A subagent of a session. `name` is its type. */
export interface Member {
  id: string;
  name: string;
  isBusy: boolean;
}

/** A Claude Code conversation that heeler did not start, as its hooks and its transcript have shown it. */
export interface Session {
  id: string;
  cwd: string;
  transcript: string | null;
  /** How much of the transcript has been read. */
  offset: number;
  /** It hands out tasks, so no task id that it meets makes it a worker. */
  isOrchestrator: boolean;
  task: string | null;
  /** The attempt that `seen` describes. */
  attempt: number | null;
  seen: Observation;
  /** Digests of recent calls and results, to skip those that both a hook and the transcript report. */
  known: string[];
  /** How many signs of life it has given. */
  signs: number;
  /** It is waiting for the user. */
  idle: boolean;
  hasEnded: boolean;
  /** Its death has been reported. Another session may take its task, unless it sends a hook again. */
  isWrittenOff: boolean;
  process: AgentProcess | null;
  /** heeler had a scheduler start it, for the task that it is bound to. */
  isSummoned?: boolean;
  /** Its attempt is over, and it is writing its last message. */
  isFinishing?: boolean;
  /** Its latest turn ended normally. */
  hasStopped?: boolean;
  /** It has been reminded to claim completion since the last prompt. */
  isReminded: boolean;
  /** What it had said when it was reminded. */
  saidBeforeReminder?: string;
  isWarnedOfNoTask: boolean;
  members?: Member[];
}

export class Sessions {
  /** The sessions of the attached tasks that are being watched, by task. */
  private readonly attended = new Map<string, Session>();

  constructor(
    private readonly home: Home,
    private readonly database: Database,
  ) {}

  async find(id: string): Promise<Session | undefined> {
    const inMemory = [...this.attended.values()].find((session) => session.id === id);
    if (inMemory) return inMemory;
    const row = await this.database.selectFrom('sessions').select('body').where('id', '=', id).executeTakeFirst();
    return row && JSON.parse(row.body);
  }

  /** The session that was last bound to the task, and still is. */
  async of(task: string): Promise<Session | undefined> {
    const query = this.database
      .selectFrom('sessions')
      .select('id')
      .where('task_id', '=', task)
      .orderBy('updated_at', 'desc');
    const row = await query.executeTakeFirst();
    return row && this.find(row.id);
  }

  /** The sessions that have been active since then. */
  async activeSince(time: number): Promise<Session[]> {
    const rows = await this.database.selectFrom('sessions').select('body').where('updated_at', '>=', time).execute();
    return rows.map(({ body }) => JSON.parse(body));
  }

  async finishing(): Promise<Session[]> {
    const query = this.database.selectFrom('sessions').select('body').where('body', 'like', '%"isFinishing":true%');
    return (await query.execute()).map(({ body }) => JSON.parse(body));
  }

  attending(task: string): Session | undefined {
    return this.attended.get(task);
  }

  /** Keeps the task's session in memory until `leave`, so that edits change the object that `attending` returns. */
  async attend(task: string): Promise<void> {
    const holder = await this.of(task);
    if (holder && !holder.isWrittenOff)
      await this.edit(
        holder.id,
        async (session) => session.task === task && !session.isWrittenOff && this.attended.set(task, session),
      );
  }

  leave(task: string): void {
    this.attended.delete(task);
  }

  /** Changes a session, which is made if it is new, and stores it. One change at a time. */
  edit<Result>(id: string, change: (session: Session, isNew: boolean) => Promise<Result>): Promise<Result> {
    return exclusively(`session ${id}`, async () => {
      const known = await this.find(id);
      const session = known ?? newSession(id);
      const result = await change(session, !known);
      await this.store(session);
      return result;
    });
  }

  /** Call this directly if others must see a change before its `edit` ends. */
  async store(session: Session): Promise<void> {
    const row = { task_id: session.task, updated_at: Date.now(), body: JSON.stringify(session) };
    await this.database
      .insertInto('sessions')
      .values({ id: session.id, ...row })
      .onConflict((conflict) => conflict.column('id').doUpdateSet(row))
      .execute();
  }

  /** The session's mailbox. The per-tool hook checks that it exists to learn whether the session is bound. */
  dirOf({ id }: Pick<Session, 'id'>): string {
    return join(this.home.sessions, id);
  }

  /** Changes whenever the session shows life. */
  signsOf(session: Session): string {
    return `${session.signs} ${statSync(join(this.dirOf(session), 'beat'), { throwIfNoEntry: false })?.mtimeMs}`;
  }

  bind(session: Session, task: string | null): void {
    Object.assign(session, { task, attempt: null, isReminded: false, isSummoned: false, isFinishing: false });
    this.renew(session);
  }

  /** Starts the session's observation and its mailbox afresh. */
  renew(session: Session): void {
    Object.assign(session, { seen: newObservation(), members: [], saidBeforeReminder: undefined });
    rmSync(this.dirOf(session), { recursive: true, force: true });
    if (session.task !== null) mkdirSync(this.dirOf(session), PRIVATE_DIRECTORY);
  }

  async forget(before: number): Promise<void> {
    const live = this.database.selectFrom('tasks').select('id').where('live', '=', 1);
    const old = this.database.deleteFrom('sessions').where('updated_at', '<=', before);
    const gone = await old
      .where(({ eb, or }) => or([eb('task_id', 'is', null), eb('task_id', 'not in', live)]))
      .returning('id')
      .execute();
    for (const session of gone) rmSync(this.dirOf(session), { recursive: true, force: true });
  }
}

function newSession(id: string): Session {
  return {
    id,
    cwd: '/',
    transcript: null,
    offset: 0,
    task: null,
    attempt: null,
    seen: newObservation(),
    known: [],
    signs: 0,
    process: null,
    isOrchestrator: false,
    idle: false,
    hasEnded: false,
    isWrittenOff: false,
    isReminded: false,
    isWarnedOfNoTask: false,
  };
}
