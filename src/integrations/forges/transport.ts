import { once } from 'node:events';
import type { IncomingHttpHeaders, IncomingMessage } from 'node:http';
import { messageOf } from '../../core/errors.ts';
import { duration } from '../../core/text/format.ts';
import { proxyAgentFor } from '../../platform/system/proxy.ts';

const MOST_REDIRECTS = 3;
const LARGEST_ANSWER_MB = 32;

export interface Outgoing {
  url: string;
  method: string;
  headers: Record<string, string>;
  /** Shown only to the server that is asked first. */
  authorization: string;
  body?: string;
  /** Also bounds the reading of the answer. */
  timeoutMs: number;
}

export interface Answer {
  status: number;
  headers: IncomingHttpHeaders;
  text: string;
}

/** With `mayHaveArrived`, the server may still be acting on the request. */
export type Outcome = Answer | { fault: string; mayHaveArrived: boolean };

/** Sends one request, and reads its answer. */
export async function exchange(outgoing: Outgoing): Promise<Outcome> {
  const signal = AbortSignal.timeout(outgoing.timeoutMs);
  try {
    const incoming = await open(outgoing, signal);
    let text = '';
    for await (const chunk of incoming.setEncoding('utf8')) {
      text += chunk;
      if (text.length > LARGEST_ANSWER_MB * 2 ** 20) throw new Error(`its answer is over ${LARGEST_ANSWER_MB} MB`);
    }
    return { status: incoming.statusCode ?? 0, headers: incoming.headers, text };
  } catch (error) {
    const fault = signal.aborted ? `no answer in ${duration(outgoing.timeoutMs)}` : messageOf(error);
    return { fault, mayHaveArrived: (error as NodeJS.ErrnoException).code !== 'ECONNREFUSED' };
  }
}

/** Follows redirects, and leaves the answer to be read. `fetch` would add 20 MB to the daemon. */
export async function open(
  outgoing: Outgoing,
  signal = AbortSignal.timeout(outgoing.timeoutMs),
): Promise<IncomingMessage> {
  const first = new URL(outgoing.url);
  for (let [url, redirects] = [first, 0]; ; redirects++) {
    const answer = await send(url, url.origin === first.origin, outgoing, signal);
    const { location } = answer.headers;
    const next = location && [301, 302, 307, 308].includes(answer.statusCode ?? 0) && new URL(location, url);
    if (!next || redirects === MOST_REDIRECTS || (outgoing.method !== 'GET' && next.origin !== first.origin))
      return answer;
    answer.resume();
    url = next;
  }
}

async function send(url: URL, isForge: boolean, outgoing: Outgoing, signal: AbortSignal): Promise<IncomingMessage> {
  const { method, headers, authorization, body } = outgoing;
  const { request } = await (url.protocol === 'https:' ? import('node:https') : import('node:http'));
  // Only a read may be sent twice, so only a read takes a connection that the server may have just closed.
  const agent = (await proxyAgentFor(url)) || (method === 'GET' ? undefined : false);
  const sent = request(url, { method, agent, signal, headers: { ...headers, ...(isForge && { authorization }) } });
  try {
    const [answer] = await once(sent.on('error', () => {}).end(body), 'response', { signal });
    return answer;
  } catch (error) {
    if (sent.reusedSocket && !signal.aborted) return send(url, isForge, outgoing, signal);
    throw error;
  }
}
