import { sql } from 'kysely';
import { required } from '../../core/errors.ts';
import { asChanges, type Changes, type Fleet } from '../../core/fleet.ts';
import { DONE } from '../../core/task/phase.ts';
import type { Task } from '../../core/task/task.ts';
import { formatOf, migrate } from '../../platform/store/migrations.ts';
import { loadState } from '../../platform/store/state.ts';
import type { Store } from '../../platform/store/store.ts';
import type { Database } from '../../platform/store/tables.ts';
import { findTasks } from '../../platform/store/tasks.ts';
import { type Clock, systemClock } from '../../platform/system/clock.ts';
import { maskShapes } from '../../platform/system/secrets.ts';
import { exitForRestart } from './exits.ts';
import { describeDatabase, OWNER_ADVICE, openPostgres } from './postgres.ts';
import { SharedLogs } from './shared-logs.ts';

export const DECISIONS_CHANNEL = 'heeler_decisions';
/** Any number that no other program is likely to lock: "heeler" in ASCII. */
const LOCK = 0x6865656c6572;
/** A host that has missed more decisions than this reloads the whole state. */
const KEPT_DECISIONS = 2_000;
/** A decision's JSON begins with its time. This prefix shows whether a revision number has been reused. */
const MARK_LENGTH = 20;
const MARK = sql<string>`substr(body, 1, ${sql.lit(MARK_LENGTH)})`;
const MOST_SKEW_MS = 1_000;

/**
 * The store of several machines. Each daemon decides on its own copy of the fleet, under one lock, after it has
 * applied the numbered decisions of the others. So the core sees one history, as it does on a single machine.
 */
export class SharedStore implements Store {
  readonly name: string;
  readonly database: Database;
  readonly logs: SharedLogs;
  readonly clock: Clock = { ...systemClock, now: () => this.now() };
  readonly isRemote = true;
  /** The last decision that this daemon has applied; null before it has read the state. */
  revision: number | null = null;
  private mark = '';
  /** Added to this machine's monotonic clock, which changes to the system time do not affect. */
  private clockOffset = 0;
  private lastDecisionAt = 0;

  constructor(url: string) {
    this.name = describeDatabase(url);
    this.database = openPostgres(url);
    this.logs = new SharedLogs(this.database, this.clock);
  }

  async open(): Promise<this> {
    await this.database.transaction().execute(async (transaction) => {
      await this.lock(transaction);
      await migrate(transaction);
    });
    await this.setClock();
    return this;
  }

  /** Changes nothing. Says what the database is, or throws why a daemon could not use it. */
  async examine(): Promise<string> {
    const { rows } = await sql<{ version: string; mayCreate: boolean; isSetUp: boolean }>`select
      split_part(current_setting('server_version'), ' ', 1) as version,
      has_database_privilege(current_database(), 'create') as "mayCreate",
      to_regclass('migrations') is not null as "isSetUp"`.execute(this.database);
    const [found] = rows;
    if (found?.isSetUp) await formatOf(this.database);
    else if (!found?.mayCreate) throw new Error(`${this.name}: no tables may be made there; ${OWNER_ADVICE}`);
    return `${this.name} answers (PostgreSQL ${found?.version})`;
  }

  /** Never before the last decision, so that no two hosts disagree about which day it is. */
  private now(): number {
    return Math.max(Math.round(performance.now() + this.clockOffset), this.lastDecisionAt);
  }

  /** Synchronises with the database's clock. Ignores a difference that the round trip could explain. */
  async setClock(): Promise<void> {
    const asked = performance.now();
    const { rows } = await sql<{ now: number }>`select extract(epoch from clock_timestamp()) * 1000 as now`.execute(
      this.database,
    );
    const trip = performance.now() - asked;
    const offset = Math.round(required(rows[0], "the database's time").now - asked - trip / 2);
    if (Math.abs(offset - this.clockOffset) > trip + 2) this.clockOffset = offset;
    // The database's own clock has been set back.
    if (this.lastDecisionAt > asked + trip + offset + MOST_SKEW_MS) this.lastDecisionAt = 0;
  }

  async lock(transaction: Database): Promise<void> {
    await sql`select pg_advisory_xact_lock(${LOCK})`.execute(transaction);
  }

  async news(database: Database, fleet: Fleet): Promise<Changes[]> {
    const { revision } = this;
    if (revision === null) return this.reload(database, fleet);
    const rows = await database
      .selectFrom('decisions')
      .select(['revision', sql<string>`case when revision = ${revision} then ${MARK} else body end`.as('body')])
      .where('revision', '>=', revision)
      .orderBy('revision')
      .execute();
    if (rows[0] && rows[0].revision > Math.max(revision, 1)) return this.reload(database, fleet);
    if (revision > 0 && rows.shift()?.body !== this.mark)
      exitForRestart(`${this.name} has lost its latest changes, as after a restore or a failover`);
    this.revision = revision + rows.length;
    this.mark = rows.at(-1)?.body.slice(0, MARK_LENGTH) ?? this.mark;
    const decisions = rows.map(({ body }): Changes & { at: number } => JSON.parse(body));
    this.lastDecisionAt = decisions.at(-1)?.at ?? this.lastDecisionAt;
    return decisions.map(({ at: _, ...changes }) => changes);
  }

  async publish(transaction: Database, changes: Changes): Promise<() => void> {
    const revision = (this.revision as number) + 1;
    const masked = <Item extends { text: string }>(item: Item): Item => ({ ...item, text: maskShapes(item.text) });
    const body = JSON.stringify({
      at: this.now(),
      ...changes,
      journal: changes.journal.map(masked),
      notices: changes.notices.map(masked),
    });
    await transaction
      .insertInto('decisions')
      .values({ revision, body })
      .returning(sql`pg_notify(${DECISIONS_CHANNEL}, ${String(revision)})`.as('sent'))
      .execute();
    return () => {
      this.revision = revision;
      this.mark = body.slice(0, MARK_LENGTH);
    };
  }

  /** PostgreSQL reclaims space by itself. */
  async compact(): Promise<void> {
    await this.database
      .deleteFrom('decisions')
      .where('revision', '<', (this.revision ?? 0) - KEPT_DECISIONS)
      .execute();
  }

  private async reload(database: Database, fleet: Fleet): Promise<Changes[]> {
    if (!database.isTransaction)
      return database
        .transaction()
        .setIsolationLevel('repeatable read')
        .execute((transaction) => this.reload(transaction, fleet));
    const state = await loadState(database);
    const live = new Set(state.tasks.map(({ id }) => id));
    const missing = [...fleet.tasks.values()].filter(({ id }) => !live.has(id));
    const missingIds = missing.map(({ id }) => id);
    const stored = new Map((await findTasks(database, missingIds)).map((task) => [task.id, task]));
    // A task that `gc` has deleted since was done or cancelled.
    const phase = { kind: 'ended', ending: DONE, at: this.now() } as const;
    const settled = missing.map((task): Task => stored.get(task.id) ?? { ...task, phase });
    const last = await database
      .selectFrom('decisions')
      .select(['revision', MARK.as('mark')])
      .orderBy('revision', 'desc')
      .limit(1)
      .executeTakeFirst();
    this.revision = last?.revision ?? 0;
    this.mark = last?.mark ?? '';
    const forgotten = [...fleet.hosts.values()]
      .filter(({ name }) => !state.hosts.some((host) => host.name === name))
      .map((host) => ({ ...host, isForgotten: true as const }));
    return [asChanges({ ...state, tasks: [...state.tasks, ...settled], hosts: [...state.hosts, ...forgotten] })];
  }
}
