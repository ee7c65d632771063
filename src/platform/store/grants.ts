import { randomBytes } from 'node:crypto';
import { readdirSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { digest, readJson, writeJson } from '../system/files.ts';
import type { Environment, Home } from '../system/home.ts';

const LIFETIMES_MS = { token: 30 * 86_400_000, ticket: 120_000 };
const PREFIX = 'grant+';

/** The holder of an API token acts with the directory and environment of the `heeler ui` that requested it. */
export interface Grant {
  /** A browser's arguments can be read by any process, so it is given a ticket, which it trades once for a token. */
  kind: keyof typeof LIFETIMES_MS;
  cwd: string;
  env: Environment;
  expiresAt: number;
}

/** Only a token's digest is kept, so nothing that an agent can read on disk opens the API. */
function fileOf(home: Home, token: string): string {
  return join(home.secrets, `${PREFIX}${digest(token)}.json`);
}

export function issueGrant(home: Home, grant: Omit<Grant, 'expiresAt'>): { token: string; expiresAt: number } {
  const [token, expiresAt] = [randomBytes(24).toString('hex'), Date.now() + LIFETIMES_MS[grant.kind]];
  writeJson(fileOf(home, token), { ...grant, expiresAt } satisfies Grant);
  return { token, expiresAt };
}

export function findGrant(home: Home, token: string, kind: Grant['kind'] = 'token'): Grant | undefined {
  const grant = readJson<Grant>(fileOf(home, token));
  return grant?.kind === kind && grant.expiresAt > Date.now() ? grant : undefined;
}

export function redeemTicket(home: Home, ticket: string): string | undefined {
  const grant = findGrant(home, ticket, 'ticket');
  if (!grant) return undefined;
  rmSync(fileOf(home, ticket));
  return issueGrant(home, { ...grant, kind: 'token' }).token;
}

/** Forgets those that have expired by that time. */
export function forgetGrants(home: Home, time: number): void {
  for (const name of readdirSync(home.secrets)) {
    const file = join(home.secrets, name);
    if (name.startsWith(PREFIX) && (name.endsWith('.tmp') || (readJson<Grant>(file)?.expiresAt ?? 0) <= time))
      rmSync(file, { force: true });
  }
}
