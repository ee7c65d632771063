import { once } from 'node:events';
import type { IncomingMessage } from 'node:http';
import { proxyAgentFor } from '../../platform/system/proxy.ts';

const MOST_REDIRECTS = 3;

export interface Outgoing {
  method: string;
  headers: Record<string, string>;
  /** Shown only to the server that is asked first. */
  authorization: string;
  body?: string;
  /** Also ends the reading of the answer. */
  signal: AbortSignal;
}

/** Sends one request, and follows redirects. `fetch` would add 20 MB to the daemon. */
export async function exchange(first: URL, outgoing: Outgoing): Promise<IncomingMessage> {
  for (let [url, redirects] = [first, 0]; ; redirects++) {
    const answer = await send(url, url.origin === first.origin, outgoing);
    const { location } = answer.headers;
    const next = location && [301, 302, 307, 308].includes(answer.statusCode ?? 0) && new URL(location, url);
    if (!next || redirects === MOST_REDIRECTS || (outgoing.method !== 'GET' && next.origin !== first.origin))
      return answer;
    answer.resume();
    url = next;
  }
}

async function send(url: URL, isForge: boolean, outgoing: Outgoing): Promise<IncomingMessage> {
  const { method, headers, authorization, body, signal } = outgoing;
  const { request } = await (url.protocol === 'https:' ? import('node:https') : import('node:http'));
  // Only a read may be sent twice, so only a read takes a connection that the server may have just closed.
  const agent = (await proxyAgentFor(url)) || (method === 'GET' ? undefined : false);
  const sent = request(url, { method, agent, signal, headers: { ...headers, ...(isForge && { authorization }) } });
  try {
    const [answer] = await once(sent.on('error', () => {}).end(body), 'response', { signal });
    return answer;
  } catch (error) {
    if (sent.reusedSocket && !signal.aborted) return send(url, isForge, outgoing);
    throw error;
  }
}
