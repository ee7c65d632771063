import { Refusal } from '../../core/errors.ts';
import type { Changes, Fleet } from '../../core/fleet.ts';
import type { Clock } from '../system/clock.ts';
import type { DatabaseFile } from './database-file.ts';
import type { Database } from './tables.ts';
import type { TaskLogs } from './task-logs.ts';

/** The database is down, locked or full. What was asked of it may be asked again. */
export class Unavailable extends Refusal {}

/** All that differs between SQLite on one machine and PostgreSQL on several. */
export interface Store {
  /** For messages. It holds no password. */
  readonly name: string;
  readonly database: Database;
  readonly logs: TaskLogs;
  /** It gives the time that all hosts agree on. */
  readonly clock: Clock;
  /** With a remote database, a commit may have succeeded even though it reported an error. */
  readonly isRemote: boolean;
  readonly file?: DatabaseFile;
  /** Keeps other hosts from deciding until the transaction ends. */
  lock(transaction: Database): Promise<void>;
  /** What has been decided since this daemon last decided or asked. At first, that is the whole state. */
  news(database: Database, fleet: Fleet): Promise<Changes[]>;
  /** Lets the other hosts know of a decision. Returns the function to call once it is committed. */
  publish(transaction: Database, changes: Changes): Promise<() => void>;
  /** Gives the space of deleted rows back. */
  compact(): Promise<void>;
}
