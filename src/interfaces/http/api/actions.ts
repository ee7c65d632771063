import { stat } from 'node:fs/promises';
import { resolve } from 'node:path';
import { createRoute, z } from '@hono/zod-openapi';
import type { Call, Daemon } from '../../../app/operations/call.ts';
import { invoke } from '../../../app/operations/service.ts';
import type { TaskView } from '../../../app/operations/views.ts';
import { NewTask, Task } from '../../../contract/views.ts';
import { BadInput } from '../../../core/errors.ts';
import { expandTilde } from '../../../platform/system/home.ts';
import { answers, body, router, taskAt, taskParams } from './routing.ts';

/** There is no shell behind a page, so a task that still has its own environment keeps it. */
async function inOwnEnvironment(daemon: Daemon, id: string, call: Call): Promise<Call> {
  return { ...call, env: daemon.vault.environment((await taskAt(daemon, id)).id) ?? call.env };
}

const repeatable = z.object({
  'idempotency-key': z.string().optional().describe('Sent again with the same key, it adds nothing twice'),
});

const onTask = { method: 'post', request: { params: taskParams }, responses: answers(Task) } as const;

export const actionRoutes = router()
  .openapi(
    createRoute({
      method: 'post',
      path: '/tasks',
      summary: 'Add a task',
      request: { headers: repeatable, body: body(NewTask) },
      responses: answers(z.object({ task: Task, notes: z.array(z.string()) })),
    }),
    async ({ req, json, var: { daemon, call } }) => {
      const { dir = '.', ...entry } = req.valid('json');
      const cwd = resolve(call.cwd, expandTilde(dir));
      if (!(await stat(cwd).catch(() => null))?.isDirectory()) throw new BadInput(`${cwd} is not a directory`);
      const { tasks, notes } = await invoke(daemon, 'add', { entry }, { ...call, cwd });
      return json({ task: tasks[0] as TaskView, notes }, 200);
    },
  )
  .openapi(
    createRoute({
      ...onTask,
      path: '/tasks/{id}/retry',
      summary: 'Run a task that has ended again',
      request: {
        params: taskParams,
        body: body(z.strictObject({ note: z.string(), checks: z.array(z.string()) }).partial()),
      },
    }),
    async ({ req, json, var: { daemon, call } }) => {
      const { id } = req.valid('param');
      return json(
        await invoke(daemon, 'retry', { id, ...req.valid('json') }, await inOwnEnvironment(daemon, id, call)),
        200,
      );
    },
  )
  .openapi(
    createRoute({ ...onTask, path: '/tasks/{id}/accept', summary: "Take an escalated task's work as it is" }),
    async ({ req, json, var: { daemon, call } }) => json(await invoke(daemon, 'accept', req.valid('param'), call), 200),
  )
  .openapi(
    createRoute({ ...onTask, path: '/tasks/{id}/merge', summary: 'Send a task to the merge queue, and wait for it' }),
    async ({ req, json, var: { daemon, call } }) => {
      const { id } = req.valid('param');
      return json(await invoke(daemon, 'merge', { id }, await inOwnEnvironment(daemon, id, call)), 200);
    },
  )
  .openapi(
    createRoute({ ...onTask, path: '/tasks/{id}/cancel', summary: 'Stop a task, and keep its work on its branch' }),
    async ({ req, json, var: { daemon, call } }) => json(await invoke(daemon, 'cancel', req.valid('param'), call), 200),
  )
  .openapi(
    createRoute({
      ...onTask,
      path: '/tasks/{id}/tell',
      summary: "Send a message to a task's agent",
      request: { params: taskParams, body: body(z.strictObject({ text: z.string() })) },
    }),
    async ({ req, json, var: { daemon, call } }) =>
      json((await invoke(daemon, 'tell', { ...req.valid('param'), ...req.valid('json') }, call)).task, 200),
  );
