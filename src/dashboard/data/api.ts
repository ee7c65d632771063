import { EventSource } from 'eventsource';
import { type ClientResponse, hc } from 'hono/client';
import type { z } from 'zod';
import type { Api } from '../../http/api/api.ts';
import type * as schemas from '../../http/api/schemas.ts';
import { legible } from '../text/legible.ts';
import { connection } from './connection.ts';
import { authorization } from './token.ts';

export type Shape<Name extends keyof typeof schemas> = z.infer<(typeof schemas)[Name]>;

export const api = hc<Api>('/api', { headers: () => ({ ...authorization(), 'content-type': 'application/json' }) });

type Success<Response> = Response extends ClientResponse<infer Body, 200, 'json'> ? Body : never;

/** Every text from the daemon passes through here, so no view can forget to make it legible. */
export function parse<Value>(json: string, clean = legible): Value {
  return JSON.parse(json, (_, value) => (typeof value === 'string' ? clean(value) : value));
}

export async function read<Response extends { ok: boolean; status: number; text(): Promise<string> }>(
  request: Promise<Response>,
  clean = legible,
): Promise<Success<Response>> {
  const response = await request.catch(() => Promise.reject(new Error('The daemon does not answer.')));
  if (response.status === 401) connection.set('locked');
  const text = await response.text();
  if (!response.ok) throw new Error(parse<Shape<'Failure'>>(text).error);
  return parse(text, clean);
}

/** The browser's own EventSource cannot send a token. */
export function openStream(path: string, after = ''): EventSource {
  return new EventSource(`/api${path}`, {
    fetch: (url, init) =>
      fetch(url, {
        ...init,
        headers: { ...(after && { 'Last-Event-ID': after }), ...init.headers, ...authorization() },
      }),
  });
}

/** A browser has six connections to share among its tabs, so only those in sight hold any. */
export function whileInSight(open: () => EventSource): () => void {
  let stream: EventSource | undefined;
  const follow = (): void => {
    stream?.close();
    if (!document.hidden) stream = open();
  };
  follow();
  document.addEventListener('visibilitychange', follow);
  return () => {
    document.removeEventListener('visibilitychange', follow);
    stream?.close();
  };
}
