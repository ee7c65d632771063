import {
  HandleEmptyInListsPlugin,
  Kysely,
  PostgresDialect,
  type PostgresPoolClient,
  replaceWithNoncontingentExpression,
} from 'kysely';
import pg from 'pg';
import { BadInput, messageOf } from '../../core/errors.ts';
import { Unavailable } from '../../platform/store/store.ts';
import type { Database } from '../../platform/store/tables.ts';
import { connectionOptions, giveUpTls } from './connection.ts';

const POOL_SIZE = 4;
/** Lost connections, a server that is stopping or short of something, a timeout and a deadlock. */
const TEMPORARY_FAULT = /^(08|53|57|25P03|40)/;
export const OWNER_ADVICE = "make that role the database's owner";
const NO_PRIVILEGE = '42501';

/**
 * Keeps a host that disconnects or freezes during a decision from holding the lock for long. Set after connecting,
 * because PgBouncer refuses a connection that names them.
 */
export const SESSION_SETTINGS = `set idle_in_transaction_session_timeout = '10s';
  set tcp_keepalives_idle = 5; set tcp_keepalives_interval = 2; set tcp_keepalives_count = 3`;

/** The URL without its password and parameters. */
export function describeDatabase(url: string): string {
  try {
    const { user, host, port, database } = new pg.Client(url.replace(/([?&])ssl\w*=[^&]*/g, '$1'));
    return `postgres://${user ? `${user}@` : ''}${host}:${port}/${database}`;
  } catch {
    throw new BadInput(
      'the database URL is malformed; write "@", "/", "#" and ":" in a password as %40, %2F, %23 and %3A',
    );
  }
}

export function openPostgres(url: string): Database {
  const name = describeDatabase(url);
  const types = new pg.TypeOverrides();
  for (const type of [pg.types.builtins.INT8, pg.types.builtins.NUMERIC]) types.setTypeParser(type, Number);
  // The next query reports a connection that broke while it was idle.
  const onConnect = (client: pg.ClientBase): Promise<unknown> => client.on('error', () => {}).query(SESSION_SETTINGS);
  const pool = new pg.Pool({ ...connectionOptions(url), max: POOL_SIZE, types, onConnect }).on('error', () => {});
  const connect = async (): Promise<PostgresPoolClient> => {
    const hasTls = Boolean(pool.options.ssl);
    try {
      return guarded(name, await pool.connect());
    } catch (error) {
      if (!hasTls || !giveUpTls(url, error)) throw unreachable(name, error);
      pool.options.ssl = false;
      return connect();
    }
  };
  return new Kysely({
    dialect: new PostgresDialect({ pool: { connect, end: () => pool.end() } }),
    plugins: [new HandleEmptyInListsPlugin({ strategy: replaceWithNoncontingentExpression })],
  });
}

function unreachable(name: string, error: unknown): Unavailable {
  const cause = /password must be a/.test(messageOf(error))
    ? 'it wants a password, and the URL has none'
    : messageOf(error);
  return new Unavailable(`cannot reach the database ${name}: ${cause}`);
}

function guarded(name: string, client: pg.PoolClient): PostgresPoolClient {
  let isBroken = false;
  const query = async (text: string, values: unknown[]): Promise<unknown> => {
    // The server rolls back by itself, and a second failure would hide the first.
    if (isBroken && text === 'rollback') return { rows: [] };
    try {
      // PostgreSQL's text cannot hold NUL, which any program may print.
      return await client.query(
        text,
        values.map((value) => (typeof value === 'string' ? value.replaceAll('\0', '\ufffd') : value)),
      );
    } catch (error) {
      if (error instanceof pg.DatabaseError && error.code === NO_PRIVILEGE)
        throw new Error(`${name}: ${error.message}; ${OWNER_ADVICE}`);
      if (error instanceof pg.DatabaseError && !TEMPORARY_FAULT.test(error.code ?? '')) throw error;
      isBroken = true;
      const fault = unreachable(name, error);
      throw text === 'commit'
        ? new Unavailable(`${fault.message}. The change may have been stored: look before you repeat it`)
        : fault;
    }
  };
  return { query, release: () => client.release(isBroken) } as PostgresPoolClient;
}
