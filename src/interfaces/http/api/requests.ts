import type { HonoRequest } from 'hono';
import * as z from 'zod/mini';
import { OPERATIONS, type Operation } from '../../../contract/operations.ts';
import { ROUTES, type Route, type Routed } from '../../../contract/routes.ts';
import { BadInput } from '../../../core/errors.ts';
import { parseJson } from '../../../platform/system/text.ts';

export type JsonSchema = z.core.JSONSchema.JSONSchema;

export interface RoutedOperation extends Pick<Operation, 'summary' | 'output'> {
  name: Routed;
  method: Route[0];
  path: string;
  /** The query or the body. */
  input: JsonSchema;
}

export function routedOperations(): RoutedOperation[] {
  return (Object.keys(ROUTES) as Routed[]).map((name) => {
    const [method, path] = ROUTES[name];
    const { summary, input, output }: Operation = OPERATIONS[name];
    const fields = path.includes('{id}') ? z.omit(input, { id: true }) : input;
    return { name, method, path, summary, output, input: jsonSchemaOf(fields) };
  });
}

/** Uses the input form, which allows extra fields, so that adding a field does not break clients. */
export function jsonSchemaOf(schema: z.ZodMiniType): JsonSchema {
  const { $schema, ...rest } = z.toJSONSchema(schema, { io: 'input' });
  return rest;
}

/** A query is all text, so each value is read as its field's type. A list has commas between its items. */
export function queryOf(query: Record<string, string>, { properties = {} }: JsonSchema): object {
  const read = (key: string, text: string): unknown => {
    const { type } = Object(properties[key]);
    if (type === 'array') return text.split(',');
    return type === 'string' ? text : (parseJson(text) ?? text);
  };
  const entries = Object.keys(properties).length > 0 ? Object.entries(query) : [];
  return Object.fromEntries(entries.map(([key, text]) => [key, read(key, text)]));
}

export async function bodyOf(request: HonoRequest): Promise<object> {
  const body = parseJson<unknown>((await request.text()) || '{}');
  if (body?.constructor !== Object) throw new BadInput('the body must be a JSON object');
  return body;
}
