import { createRoute, z } from '@hono/zod-openapi';
import { audit } from '../../../app/operations/audit.ts';
import { report, show } from '../../../app/operations/look.ts';
import { choicesOf } from '../../../app/operations/overview/choices.ts';
import { diffStart, logPage } from '../../../app/operations/overview/excerpts.ts';
import { browse, chain } from '../../../app/operations/overview/history.ts';
import { AuditRecord, Link, LogEntry, Task, TaskDetail, TaskState } from '../../../contract/views.ts';
import { entryView } from './events.ts';
import { answers, limit, router, taskAt, taskParams } from './routing.ts';

const search = z.strictObject({
  state: z
    .string()
    .transform((list) => list.split(','))
    .pipe(z.array(TaskState))
    .optional()
    .describe('States, with commas between'),
  team: z.string().optional(),
  q: z
    .string()
    .max(200)
    .regex(/^[^\0]*$/, 'must be text')
    .optional()
    .describe('Part of the id or of the start of the prompt'),
  before: z.string().optional().describe('The id of the last task of the page before'),
  limit: limit(50),
});

const oneTask = { params: taskParams };

export const taskRoutes = router()
  .openapi(
    createRoute({
      method: 'get',
      path: '/tasks',
      summary: 'A page of tasks, newest first; one with fewer than `limit` is the last',
      request: { query: search },
      responses: answers(z.array(Task)),
    }),
    async ({ req, json, var: { daemon } }) => {
      const { state, q, ...rest } = req.valid('query');
      return json(await browse(daemon, { states: state, text: q, ...rest }), 200);
    },
  )
  .openapi(
    createRoute({
      method: 'get',
      path: '/tasks/{id}',
      summary: 'A task with its prompt, history and notices',
      request: oneTask,
      responses: answers(TaskDetail),
    }),
    async ({ req, json, var: { daemon } }) => {
      const { id } = req.valid('param');
      return json({ choices: choicesOf(await taskAt(daemon, id)), ...(await show(daemon, { id })) }, 200);
    },
  )
  .openapi(
    createRoute({
      method: 'get',
      path: '/tasks/{id}/logs',
      summary: "The end of a task's log, oldest entry first",
      request: {
        ...oneTask,
        query: z.strictObject({ before: z.coerce.number<string>().optional(), limit: limit(200) }),
      },
      responses: answers(z.object({ entries: z.array(LogEntry), more: z.boolean() })),
    }),
    async ({ req, json, var: { daemon, call } }) => {
      const { entries, more } = await logPage(daemon, { ...req.valid('param'), ...req.valid('query') }, call);
      return json({ entries: entries.map(entryView), more }, 200);
    },
  )
  .openapi(
    createRoute({
      method: 'get',
      path: '/tasks/{id}/diff',
      summary: 'All that a task has changed, up to 2 MiB of it',
      request: oneTask,
      responses: answers(z.object({ id: z.string(), diff: z.string(), truncated: z.boolean() })),
    }),
    async ({ req, json, var: { daemon, call } }) => json(await diffStart(daemon, req.valid('param'), call), 200),
  )
  .openapi(
    createRoute({
      method: 'get',
      path: '/tasks/{id}/report',
      summary: "A task's Markdown report",
      request: oneTask,
      responses: answers(z.object({ id: z.string(), report: z.string() })),
    }),
    async ({ req, json, var: { daemon } }) => json(await report(daemon, req.valid('param')), 200),
  )
  .openapi(
    createRoute({
      method: 'get',
      path: '/tasks/{id}/audit',
      summary: "A task's latest edits and commands",
      request: { ...oneTask, query: z.strictObject({ limit: limit(500) }) },
      responses: answers(z.array(AuditRecord)),
    }),
    async ({ req, json, var: { daemon, call } }) =>
      json(await audit(daemon, { ...req.valid('param'), ...req.valid('query') }, call), 200),
  )
  .openapi(
    createRoute({
      method: 'get',
      path: '/tasks/{id}/chain',
      summary: 'A task with the nearest of those that it follows and of those that follow it',
      request: oneTask,
      responses: answers(z.array(Link)),
    }),
    async ({ req, json, var: { daemon } }) => json(await chain(daemon, req.valid('param')), 200),
  );
