import { randomBytes } from 'node:crypto';
import { join } from 'node:path';
import { forgetGrants, issueGrant } from '../store/grants.ts';
import { digest, readJson, writeJson } from '../system/files.ts';
import { exclusively } from '../system/locks.ts';
import { type Call, type Daemon, refuseWorker, taskEnvironment } from './call.ts';
import { iso } from './views.ts';

interface Address {
  port: number;
  /** Opens the hook, and nothing else: it is written into agents' settings. */
  token: string;
}

const FORGET_GRANTS_EVERY_MS = 3_600_000;

let listening: Address | undefined;

function addressFile({ home }: Daemon): string {
  return join(home.secrets, 'http+address.json');
}

/** It never expires and it only reads totals, so it can stand in a scraper's settings. */
function metricsToken({ token }: Pick<Address, 'token'>): string {
  return digest(`metrics ${token}`).slice(0, 48);
}

/** HTTP is off until someone asks for its address. That address is kept, because it is in their settings and links. */
function listen(daemon: Daemon): Promise<Address> {
  return exclusively('http', async () => {
    if (listening) return listening;
    const { listenOnLoopback } = await import('../http/app.ts');
    const { port, token } = readJson<Address>(addressFile(daemon)) ?? {
      port: 0,
      token: randomBytes(24).toString('hex'),
    };
    const tokens = { hook: token, metrics: metricsToken({ token }) };
    listening = {
      port: await listenOnLoopback(daemon, port, tokens).catch(() => listenOnLoopback(daemon, 0, tokens)),
      token,
    };
    writeJson(addressFile(daemon), listening);
    forgetGrants(daemon.home, Date.now());
    setInterval(() => forgetGrants(daemon.home, Date.now()), FORGET_GRANTS_EVERY_MS);
    return listening;
  });
}

export async function hookAddress(daemon: Daemon): Promise<{ url: string; token: string }> {
  const { port, token } = await listen(daemon);
  return { url: `http://127.0.0.1:${port}/hook`, token };
}

export interface DashboardAddress {
  /** The token is in the fragment, which a browser sends to no server. */
  url: string;
  api: { url: string; token: string; expires_at: string };
  metrics: { url: string; token: string };
  /** Works once, so it may stand among a browser's arguments. */
  launch_url?: string;
}

/** Whoever holds the address can do all that the caller can, so a worker gets none. */
export async function dashboardAddress(
  daemon: Daemon,
  params: { withTicket: boolean },
  call: Call,
): Promise<DashboardAddress> {
  await refuseWorker(daemon, call, 'open the dashboard');
  const address = await listen(daemon);
  const origin = `http://127.0.0.1:${address.port}`;
  const caller = { cwd: call.cwd, env: taskEnvironment(daemon, call) };
  const { token, expiresAt } = issueGrant(daemon.home, { kind: 'token', ...caller });
  const ticket = params.withTicket && issueGrant(daemon.home, { kind: 'ticket', ...caller }).token;
  return {
    url: `${origin}/#token=${token}`,
    api: { url: `${origin}/api`, token, expires_at: iso(expiresAt) },
    metrics: { url: `${origin}/metrics`, token: metricsToken(address) },
    ...(ticket && { launch_url: `${origin}/#ticket=${ticket}` }),
  };
}

export async function revokeDashboards(daemon: Daemon, _: undefined, call: Call): Promise<{ revoked: true }> {
  await refuseWorker(daemon, call, "revoke the dashboard's links");
  forgetGrants(daemon.home, Infinity);
  return { revoked: true };
}

export async function resumeListening(daemon: Daemon): Promise<void> {
  const before = readJson<Address>(addressFile(daemon));
  if (before && (await listen(daemon)).port !== before.port) {
    throw new Error(
      `port ${before.port} is taken, so HTTP has a new address; \`heeler ui\` and \`heeler hook --http\` print it`,
    );
  }
}
