import { execFileSync } from 'node:child_process';
import { appendFileSync, chmodSync, existsSync, mkdtempSync, readdirSync, realpathSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { findProgram } from '../../src/platform/system/programs.ts';

const DEBIAN = '/usr/lib/postgresql';
const initdb =
  (existsSync(DEBIAN) ? readdirSync(DEBIAN) : [])
    .map((version) => join(DEBIAN, version, 'bin/initdb'))
    .findLast(existsSync) ?? findProgram('initdb', process.env);

export const hasPostgres = initdb !== null;

/** A server of the test's own. `inside` is the command that enters its network namespace, if it has one. */
export class Postgres {
  private readonly dir = mkdtempSync(join(tmpdir(), 'heeler-postgres-'));
  private readonly data = join(this.dir, 'data');
  private databases = 0;

  constructor(
    private readonly port: number,
    private readonly address = '127.0.0.1',
    private readonly inside: string[] = [],
  ) {
    chmodSync(this.dir, 0o777);
    this.run('initdb', '--no-sync', '--auth=trust', '--username=heeler', '--encoding=UTF8', '--locale=C', this.data);
    appendFileSync(join(this.data, 'pg_hba.conf'), 'host all all samenet trust\n');
    appendFileSync(
      join(this.data, 'postgresql.conf'),
      `listen_addresses = '${address}'\nport = ${port}\nunix_socket_directories = '${this.dir}'\nmax_connections = 200\n`,
    );
    this.start();
  }

  start(): void {
    this.run('pg_ctl', 'start', '--wait', '--pgdata', this.data, '--log', join(this.dir, 'log'));
  }

  /** As a crash would, with no goodbye to the clients. */
  stop(): void {
    this.run('pg_ctl', 'stop', '--wait', '--mode=immediate', '--pgdata', this.data);
  }

  /** Returns the URL of a new, empty database. */
  createDatabase(): string {
    const name = `fleet${++this.databases}`;
    this.sql('postgres', `create database ${name}`);
    return `postgres://heeler:a-password-for-tests@${this.address}:${this.port}/${name}`;
  }

  /** `database` is a name or a URL. */
  sql(database: string, statement: string): string {
    const name = database.split('/').at(-1) as string;
    return this.run(
      'psql',
      '-XAt',
      '-h',
      this.dir,
      '-p',
      String(this.port),
      '-U',
      'heeler',
      '-d',
      name,
      '-c',
      statement,
    ).trim();
  }

  destroy(): void {
    if (existsSync(join(this.data, 'postmaster.pid'))) this.stop();
    rmSync(this.dir, { recursive: true, force: true });
  }

  private run(program: string, ...args: string[]): string {
    // PostgreSQL refuses to run as root.
    const asUser = process.getuid?.() === 0 ? ['setpriv', '--reuid=65534', '--regid=65534', '--clear-groups'] : [];
    const [first, ...rest] = [
      ...this.inside,
      ...asUser,
      join(dirname(realpathSync(initdb as string)), program),
      ...args,
    ];
    return execFileSync(first, rest, {
      cwd: this.dir,
      encoding: 'utf8',
      stdio: 'pipe',
      env: { PATH: process.env.PATH },
    });
  }
}
