import { OpenAPIHono, z } from '@hono/zod-openapi';
import { HTTPException } from 'hono/http-exception';
import { type Call, type Daemon, findTask } from '../../../app/operations/call.ts';
import { DURATION_HELP, durationMs } from '../../../contract/duration.ts';
import { Failure } from '../../../contract/views.ts';
import { BadInput, messageOf } from '../../../core/errors.ts';
import type { Task } from '../../../core/task/task.ts';

/** What every route is given. */
export interface Caller {
  Variables: { daemon: Daemon; call: Call; isStillGranted: () => boolean };
}

function faultOf(issue: z.core.$ZodIssue): string {
  if (issue.code === 'invalid_value')
    return `must be one of ${issue.values.map((value) => JSON.stringify(value)).join(', ')}`;
  return issue.message.endsWith('received undefined') ? 'is missing' : issue.message;
}

export function router(): OpenAPIHono<Caller> {
  return new OpenAPIHono<Caller>({
    defaultHook(result) {
      if (result.success) return;
      const faults = result.error.issues.map((issue) => [issue.path.join('.'), faultOf(issue)].filter(Boolean));
      throw new BadInput(faults.map((fault) => fault.join(': ')).join('; '));
    },
  });
}

type Json<Schema> = { description: string; content: { 'application/json': { schema: Schema } } };

function json<Schema extends z.ZodType>(schema: Schema, description: string): Json<Schema> {
  return { description, content: { 'application/json': { schema } } };
}

const FAILURES = {
  400: json(Failure, 'Bad input; nothing was changed'),
  401: json(Failure, 'The token is missing, wrong or expired'),
  403: json(Failure, 'The Host is not loopback, or the Origin is foreign'),
  404: json(Failure, 'There is no such task'),
  409: json(Failure, 'It cannot be done as things stand'),
  413: json(Failure, 'The body of a POST is over 16 MiB'),
  415: json(Failure, 'A POST is not application/json'),
};

export function answers<Schema extends z.ZodType>(schema: Schema): typeof FAILURES & { 200: Json<Schema> } {
  return { 200: json(schema, 'Success'), ...FAILURES };
}

export function streams(schema: z.ZodType, description: string): Record<number, { description: string }> {
  const stream = { description, content: { 'text/event-stream': { schema } } };
  return { 200: stream, ...FAILURES };
}

export function body<Schema extends z.ZodType>(schema: Schema): Json<Schema> & { required: true } {
  return { ...json(schema, ''), required: true };
}

export const taskParams = z.object({ id: z.string().describe("A task's id, or one of its attempts'") });

export function limit(usual: number): z.ZodDefault<z.ZodCoercedNumber<string>> {
  return z.coerce.number<string>().int().min(1).max(1_000).default(usual);
}

export const span = z
  .string()
  .refine((text) => (durationMs(text) ?? Infinity) <= 36_500 * 86_400_000, DURATION_HELP)
  .transform((text) => durationMs(text) as number)
  .describe('How far to look back, such as 12h or 30d');

/** The task that a path names. */
export function taskAt(daemon: Daemon, id: string): Promise<Task> {
  return findTask(daemon, id).catch((error) => {
    throw error instanceof BadInput ? new HTTPException(404, { message: messageOf(error) }) : error;
  });
}
