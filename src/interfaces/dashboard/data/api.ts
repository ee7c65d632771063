import type { Output, ParamsOf } from '../../../contract/operations.ts';
import { ROUTES, type Routed } from '../../../contract/routes.ts';
import type { Failure } from '../../../contract/views.ts';
import { legible } from '../text/legible.ts';
import { setConnection } from './connection.ts';
import { Stored } from './stored.ts';
import { authorization } from './token.ts';

/** Parses JSON and cleans every string in it, so that no view has to. */
export function parse<Value>(json: string, clean = legible): Value {
  return JSON.parse(json, (_, value) => (typeof value === 'string' ? clean(value) : value));
}

/** The idempotency keys of the requests that have had no answer yet. */
const unanswered = new Stored<string>('unanswered');

export async function ask<Name extends Routed>(
  name: Name,
  params: ParamsOf<Name>,
  { clean = legible } = {},
): Promise<Output<Name>> {
  const [method, pattern] = ROUTES[name];
  const given = new Map(Object.entries(params).filter(([, value]) => value !== undefined));
  const path = pattern.replace('{id}', () => encodeURIComponent(String(given.get('id'))));
  const fields = [...given].filter(([key]) => !pattern.includes(`{${key}}`));
  const query = method === 'get' ? `?${new URLSearchParams(fields.map(([key, value]) => [key, String(value)]))}` : '';
  const body = method === 'post' ? JSON.stringify(Object.fromEntries(fields)) : undefined;
  // The same request, sent again after a hang, has the same key, so the daemon carries it out once.
  const request = body && `${path} ${body}`;
  const key = request && (unanswered.get(request) ?? crypto.randomUUID());
  if (request && key) unanswered.set(request, key);
  const response = await fetch(`/api${path}${query}`, {
    method,
    headers: { ...authorization(), 'content-type': 'application/json', ...(key && { 'idempotency-key': key }) },
    body,
  }).catch(() => Promise.reject(new Error('The daemon did not answer.')));
  if (response.status === 401) setConnection('locked');
  const text = await response.text();
  if (request) unanswered.delete(request);
  if (!response.ok) throw new Error(parse<Failure>(text, clean).error);
  return parse(text, clean);
}
