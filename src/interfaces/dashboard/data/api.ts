import { type ClientResponse, hc } from 'hono/client';
import type { z } from 'zod';
import type * as schemas from '../../../contract/views.ts';
import type { Api } from '../../http/api/api.ts';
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
  const response = await request.catch(() => Promise.reject(new Error('The daemon did not answer.')));
  if (response.status === 401) connection.set('locked');
  const text = await response.text();
  if (!response.ok) throw new Error(parse<Shape<'Failure'>>(text, clean).error);
  return parse(text, clean);
}
