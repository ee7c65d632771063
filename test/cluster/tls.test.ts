import { execFileSync } from 'node:child_process';
import { chmodSync, chownSync } from 'node:fs';
import { join } from 'node:path';
import { sql } from 'kysely';
import { expect, onTestFinished, test, vi } from 'vitest';
import { openPostgres } from '../../src/integrations/cluster/postgres.ts';
import { freePort } from '../../src/platform/system/port.ts';
import { hasPostgres, Postgres } from '../support/postgres.ts';

async function isEncrypted(url: string): Promise<boolean> {
  const database = openPostgres(url);
  const query = sql<{ ssl: boolean }>`select ssl from pg_stat_ssl where pid = pg_backend_pid()`;
  return (await query.execute(database).finally(() => database.destroy())).rows[0].ssl;
}

test.runIf(hasPostgres)('sslmode and sslrootcert mean what they mean to psql', async () => {
  const server = new Postgres(await freePort());
  onTestFinished(() => server.destroy());
  onTestFinished(() => void vi.unstubAllEnvs());
  const url = server.createDatabase().replace('127.0.0.1', 'localhost');
  expect(await isEncrypted(`${url}?sslmode=prefer`)).toBe(false);
  await expect(isEncrypted(`${url}?sslmode=require`)).rejects.toThrow('does not support SSL');

  const [key, cert] = ['server.key', 'server.crt'].map((name) => join(server.sql(url, 'show data_directory'), name));
  const kind = ['-x509', '-newkey', 'ec', '-pkeyopt', 'ec_paramgen_curve:P-256', '-nodes', '-subj', '/CN=localhost'];
  execFileSync('openssl', ['req', ...kind, '-keyout', key, '-out', cert], { stdio: 'pipe' });
  chmodSync(key, 0o600);
  if (process.getuid?.() === 0) chownSync(key, 65534, 65534);
  server.sql(url, 'alter system set ssl = on');
  server.sql(url, 'select pg_reload_conf()');
  await expect.poll(() => server.sql(url, 'show ssl')).toBe('on');

  for (const query of ['', '?sslmode=require', `?sslmode=verify-full&sslrootcert=${cert}`])
    expect(await isEncrypted(url + query), query).toBe(true);
  expect(await isEncrypted(`${url}?sslmode=disable`)).toBe(false);
  for (const query of ['?sslmode=verify-full', '?sslrootcert=system'])
    await expect(isEncrypted(url + query), query).rejects.toThrow('self-signed');
  vi.stubEnv('SSL_CERT_FILE', cert);
  expect(await isEncrypted(`${url}?sslrootcert=system`)).toBe(true);
});
