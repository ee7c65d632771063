import type { Agent } from 'node:http';
import { getProxyForUrl } from 'proxy-from-env';

const LOOPBACK = /^(localhost|127\.[\d.]+|\[::1\])$/;

/** The agent that reaches this URL through the proxy that the environment names. False if it goes directly. */
export async function proxyAgentFor(url: URL): Promise<Agent | false> {
  // The library would take a proxy that is given without a scheme for one that speaks TLS.
  const proxy = LOOPBACK.test(url.hostname) ? '' : withUsualScheme(getProxyForUrl(url.href));
  if (!/^https?:/.test(proxy)) return false;
  return url.protocol === 'https:'
    ? new (await import('https-proxy-agent')).HttpsProxyAgent(proxy)
    : new (await import('http-proxy-agent')).HttpProxyAgent(proxy);
}

function withUsualScheme(proxy: string): string {
  const isAsWritten = Object.values(process.env).includes(proxy);
  return isAsWritten ? proxy : proxy.replace(/^https:/, 'http:');
}
