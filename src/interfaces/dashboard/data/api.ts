import type { Output, ParamsOf } from '../../../contract/operations.ts';
import { ROUTES, type Routed } from '../../../contract/routes.ts';
import type { Failure } from '../../../contract/views.ts';
import { legible } from '../text/legible.ts';
import { connection } from './connection.ts';
import { authorization } from './token.ts';

/** Parses JSON and cleans every string in it, so that no view has to. */
export function parse<Value>(json: string, clean = legible): Value {
  return JSON.parse(json, (_, value) => (typeof value === 'string' ? clean(value) : value));
}

export async function ask<Name extends Routed>(
  name: Name,
  params: ParamsOf<Name>,
  { clean = legible, headers = {} } = {},
): Promise<Output<Name>> {
  const [method, pattern] = ROUTES[name];
  const given = new Map(Object.entries(params).filter(([, value]) => value !== undefined));
  const path = pattern.replace('{id}', () => encodeURIComponent(String(given.get('id'))));
  const fields = [...given].filter(([key]) => !pattern.includes(`{${key}}`));
  const query = method === 'get' ? `?${new URLSearchParams(fields.map(([key, value]) => [key, String(value)]))}` : '';
  const response = await fetch(`/api${path}${query}`, {
    method,
    headers: { ...authorization(), 'content-type': 'application/json', ...headers },
    body: method === 'post' ? JSON.stringify(Object.fromEntries(fields)) : undefined,
  }).catch(() => Promise.reject(new Error('The daemon did not answer.')));
  if (response.status === 401) connection.set('locked');
  const text = await response.text();
  if (!response.ok) throw new Error(parse<Failure>(text, clean).error);
  return parse(text, clean);
}
