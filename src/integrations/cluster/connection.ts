import { existsSync } from 'node:fs';
import { homedir } from 'node:os';
import { join } from 'node:path';
import type pg from 'pg';
import { parse, toClientConfig } from 'pg-connection-string';
import { BadInput, messageOf } from '../../core/errors.ts';

/** Node has a list of authorities of its own, so the system's is read from where the usual systems keep it. */
const SYSTEM_ROOTS = ['/etc/ssl/certs/ca-certificates.crt', '/etc/pki/tls/certs/ca-bundle.crt', '/etc/ssl/cert.pem'];
const MODES = ['disable', 'allow', 'prefer', 'require', 'verify-ca', 'verify-full'];

/** The URLs that only prefer TLS, and whose server has refused it. */
const inPlainText = new Set<string>();

/** Reads the URL as `psql` does. */
export function connectionOptions(url: string): pg.PoolConfig {
  const { mode, rootFile } = tlsOf(url);
  const [address, query] = split(url);
  query.delete('uselibpqcompat');
  query.set('sslmode', inPlainText.has(url) ? 'disable' : mode);
  if (rootFile) query.set('sslrootcert', rootFile);
  else query.delete('sslrootcert');
  const config = toClientConfig(parse(`${address}?${query}`, { useLibpqCompat: true }));
  return { application_name: 'heeler', ...config, connectionTimeoutMillis: 5_000, query_timeout: 20_000 };
}

/** Whether to try again without TLS after this error. From then on, `connectionOptions` leaves it out. */
export function giveUpTls(url: string, error: unknown): boolean {
  if (tlsOf(url).mode !== 'prefer' || !/does not support SSL|SSL (on|encryption)/.test(messageOf(error))) return false;
  inPlainText.add(url);
  return true;
}

function split(url: string): [address: string, query: URLSearchParams] {
  const [address = '', ...rest] = url.split('?');
  return [address, new URLSearchParams(rest.join('?'))];
}

function tlsOf(url: string): { mode: string; rootFile: string | undefined } {
  const [, query] = split(url);
  const { PGSSLMODE, PGSSLROOTCERT, SSL_CERT_FILE } = process.env;
  const usualRoot = [join(homedir(), '.postgresql/root.crt')].find(existsSync);
  const root = query.get('sslrootcert') ?? PGSSLROOTCERT ?? usualRoot;
  const mustVerify = root === 'system' || /^(true|1)$/.test(query.get('ssl') ?? '');
  const mode = query.get('sslmode') ?? PGSSLMODE ?? (mustVerify ? 'verify-full' : 'prefer');
  if (!MODES.includes(mode)) throw new BadInput(`the database's sslmode must be one of ${MODES.join(', ')}`);
  if (root === 'system' && mode !== 'verify-full') throw new BadInput('sslrootcert=system needs sslmode=verify-full');
  const rootFile = root === 'system' ? SSL_CERT_FILE || SYSTEM_ROOTS.find(existsSync) : root;
  return { mode: mode === 'allow' ? 'prefer' : mode, rootFile };
}
