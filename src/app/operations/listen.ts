import { forgetGrants, issueGrant } from '../../platform/store/grants.ts';
import { type Call, type Daemon, taskEnvironment } from './call.ts';
import { iso } from './views.ts';

export async function hookAddress(daemon: Daemon): Promise<{ url: string; token: string }> {
  const { port, token } = await daemon.http.address();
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
  const address = await daemon.http.address();
  const origin = `http://127.0.0.1:${address.port}`;
  const caller = { cwd: call.cwd, env: taskEnvironment(daemon, call) };
  const { token, expiresAt } = issueGrant(daemon.home, { kind: 'token', ...caller });
  const ticket = params.withTicket && issueGrant(daemon.home, { kind: 'ticket', ...caller }).token;
  return {
    url: `${origin}/#token=${token}`,
    api: { url: `${origin}/api`, token, expires_at: iso(expiresAt) },
    metrics: { url: `${origin}/metrics`, token: address.metricsToken },
    ...(ticket && { launch_url: `${origin}/#ticket=${ticket}` }),
  };
}

export async function revokeDashboards(daemon: Daemon): Promise<{ revoked: true }> {
  forgetGrants(daemon.home, Infinity);
  return { revoked: true };
}
