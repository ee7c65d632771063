import { once } from 'node:events';
import type { IncomingMessage } from 'node:http';
import { oneLine } from '../../core/text/format.ts';
import { proxyAgentFor } from '../../platform/system/proxy.ts';
import { parseJson } from '../../platform/system/text.ts';
import { DeliveryError } from './channel.ts';

const TIMEOUT_MS = 15_000;
const LARGEST_REPLY = 4 * 1024 * 1024;

export interface PostOptions {
  headers?: Record<string, string>;
  /** The statuses with which the service says that this address will never work again. */
  final?: number[];
  timeoutMs?: number;
  stop?: AbortSignal;
}

interface Refusal {
  retry_after?: number;
  parameters?: { retry_after?: number };
}

/** Posts JSON, follows no redirect, and returns the reply's text. `fetch` would add 20 MB to the idle daemon. */
export async function post(
  url: string,
  body: string,
  { headers, final = [], timeoutMs = TIMEOUT_MS, stop }: PostOptions = {},
): Promise<string> {
  const { request } = await (/^https:/i.test(url) ? import('node:https') : import('node:http'));
  const outgoing = request(url, {
    method: 'POST',
    agent: await proxyAgentFor(new URL(url)),
    signal: stop,
    headers: { 'content-type': 'application/json', ...headers },
  });
  const timer = setTimeout(() => {
    const error = new Error(`no answer in ${timeoutMs / 1000} s`);
    // A request that still waits for its proxy has no socket, and would report nothing.
    outgoing.destroy(error).emit('error', error);
  }, timeoutMs);
  try {
    const [reply] = (await once(outgoing.on('error', () => {}).end(body), 'response')) as [IncomingMessage];
    let text = '';
    for await (const chunk of reply.setEncoding('utf8')) {
      text += chunk;
      if (text.length > LARGEST_REPLY) break;
    }
    const status = reply.statusCode ?? 0;
    if (status >= 200 && status < 300) return text;
    const advice = {
      retryAfterMs: retryAfterMs(reply, parseJson<Refusal>(text)),
      isFinal: final.includes(status),
      reply: text,
    };
    throw new DeliveryError(`HTTP ${status} ${oneLine(text, 200)}`.trim(), advice);
  } finally {
    clearTimeout(timer);
  }
}

/** Telegram and Discord give the wait in the body; the others in a header, as seconds or as a date. */
function retryAfterMs({ headers }: IncomingMessage, body: Refusal | null): number | undefined {
  const header = headers['retry-after'] ?? '';
  const seconds = Number(body?.parameters?.retry_after ?? body?.retry_after ?? header);
  return (Number.isNaN(seconds) ? Date.parse(header) - Date.now() : seconds * 1000) || undefined;
}
