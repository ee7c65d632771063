import type { Input, Output } from '../../contract/operations.ts';
import { forgetGrants, issueGrant } from '../../platform/store/grants.ts';
import { type Call, taskEnvironment } from './call.ts';
import { repoNamed } from './repos.ts';
import type { Uses } from './services.ts';
import { iso } from './views.ts';

export async function hookAddress(services: Uses<'http'>): Promise<Output<'hookAddress'>> {
  const { port, token } = await services.http.address();
  return { url: `http://127.0.0.1:${port}/hook`, token };
}

/** Whoever holds the address can do all that the caller can, so a worker gets none. */
export async function dashboardAddress(
  services: Uses<'database' | 'home' | 'http' | 'settings'>,
  params: Input<'dashboardAddress'>,
  call: Call,
): Promise<Output<'dashboardAddress'>> {
  const repo = await repoNamed(services, call, params.repo);
  const address = await services.http.address();
  const origin = `http://127.0.0.1:${address.port}`;
  const page = `${origin}/${repo ? `?${new URLSearchParams({ repo })}` : ''}`;
  const caller = { cwd: call.cwd, env: taskEnvironment(services, call) };
  const { token, expiresAt } = issueGrant(services.home, { kind: 'token', ...caller });
  const ticket = params.withTicket && issueGrant(services.home, { kind: 'ticket', ...caller }).token;
  return {
    url: `${page}#token=${token}`,
    api: { url: `${origin}/api`, token, expires_at: iso(expiresAt) },
    metrics: { url: `${origin}/metrics`, token: address.metricsToken },
    ...(ticket && { launch_url: `${page}#ticket=${ticket}` }),
  };
}

export async function revokeDashboards(services: Uses<'home'>): Promise<{ revoked: true }> {
  forgetGrants(services.home, Infinity);
  return { revoked: true };
}
