import { appendFileSync } from 'node:fs';
import { DatabaseSync } from '@photostructure/sqlite';
import { Kysely, type SqliteDatabase, SqliteDialect, type SqliteStatement, sql } from 'kysely';
import { asChanges } from '../../core/fleet.ts';
import type { Clock } from '../system/clock.ts';
import { type Home, PRIVATE_FILE } from '../system/home.ts';
import { DatabaseFile, refuseLostDatabase } from './database-file.ts';
import { LogFiles } from './log-files.ts';
import { migrate } from './migrations.ts';
import { loadState } from './state.ts';
import type { Store } from './store.ts';
import type { Database } from './tables.ts';

/** Calls are synchronous, so waiting on another program's lock holds up the whole daemon. */
const BUSY_TIMEOUT_MS = 1_000;
const CACHED_STATEMENTS = 200;

/** The store of a single machine, whose one daemon is the only writer. */
export async function openLocalStore(home: Home, clock: Clock): Promise<Store> {
  refuseLostDatabase(home);
  const database = openSqlite(home.database);
  await database.transaction().execute(migrate);
  const file = new DatabaseFile(home.database);
  let isLoaded = false;
  return {
    name: home.database,
    database,
    logs: new LogFiles(home, clock),
    clock,
    isRemote: false,
    file,
    async lock() {
      if (!file.isIntact()) throw new Error('it has been deleted or replaced; try again in a moment');
    },
    async news(from) {
      if (isLoaded) return [];
      isLoaded = true;
      return [asChanges(await loadState(from))];
    },
    publish: async () => () => {},
    compact: async () => void (await sql`pragma incremental_vacuum`.execute(database)),
  };
}

/** For reading a home without changing it. */
export function peekAtSqlite(file: string): Database {
  return overConnection(new DatabaseSync(file, { readOnly: true }));
}

function openSqlite(file: string): Database {
  // SQLite gives its side files the mode of the main one.
  appendFileSync(file, '', PRIVATE_FILE);
  const connection = new DatabaseSync(file, { timeout: BUSY_TIMEOUT_MS });
  connection.exec('pragma auto_vacuum = incremental; pragma journal_mode = wal; pragma synchronous = full');
  // On macOS a plain fsync leaves the data in the drive's cache.
  connection.exec('pragma fullfsync = on; pragma foreign_keys = on; pragma journal_size_limit = 8388608');
  return overConnection(connection);
}

function overConnection(connection: InstanceType<typeof DatabaseSync>): Database {
  return new Kysely({ dialect: new SqliteDialect({ database: forKysely(connection) }) });
}

function forKysely(connection: InstanceType<typeof DatabaseSync>): SqliteDatabase {
  const statements = new Map<string, SqliteStatement>();
  const compile = (text: string): SqliteStatement => {
    const statement = connection.prepare(text);
    return {
      reader: statement.columns().length > 0,
      all: (parameters) => statement.all(...parameters),
      iterate: (parameters) => statement.iterate(...parameters),
      run: (parameters) => statement.run(...parameters),
    };
  };
  return {
    close: () => connection.close(),
    prepare(text) {
      // On a full disk SQLite rolls back by itself, and a second rollback would hide the cause behind its own error.
      if (text === 'rollback' && !connection.isTransaction) return compile('select 1');
      // A deferred transaction that has read cannot wait for the write lock.
      const statement = statements.get(text) ?? compile(text === 'begin' ? 'begin immediate' : text);
      if (statements.size < CACHED_STATEMENTS) statements.set(text, statement);
      return statement;
    },
  };
}
