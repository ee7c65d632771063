import { createRoute, z } from '@hono/zod-openapi';
import { inbox } from '../../../app/operations/inbox.ts';
import { activity } from '../../../app/operations/overview/activity.ts';
import { attention } from '../../../app/operations/overview/attention.ts';
import { timeline } from '../../../app/operations/overview/history.ts';
import { invoke } from '../../../app/operations/service.ts';
import { stats } from '../../../app/operations/stats.ts';
import { status } from '../../../app/operations/status.ts';
import { Activity, Attention, Host, Lane, Notice, Stats, Status } from '../../../contract/views.ts';
import { answers, body, limit, router, span } from './routing.ts';

const whichAgent = { body: body(z.strictObject({ agent: z.string().optional().describe('By default, all') })) };

export const fleetRoutes = router()
  .openapi(
    createRoute({
      method: 'get',
      path: '/status',
      summary: 'The daemon, its agents and teams, and the spend of today',
      responses: answers(Status),
    }),
    async ({ json, var: { daemon, call } }) => json(await status(daemon, {}, call), 200),
  )
  .openapi(
    createRoute({
      method: 'get',
      path: '/session',
      summary: 'Where this token adds tasks',
      responses: answers(z.object({ dir: z.string() })),
    }),
    ({ json, var: { call } }) => json({ dir: call.cwd }, 200),
  )
  .openapi(
    createRoute({
      method: 'get',
      path: '/activity',
      summary: 'What each open task is doing, or waits for',
      request: { query: z.strictObject({ limit: limit(50) }) },
      responses: answers(Activity),
    }),
    async ({ req, json, var: { daemon } }) => json(await activity(daemon, req.valid('query')), 200),
  )
  .openapi(
    createRoute({
      method: 'get',
      path: '/timeline',
      summary: 'The attempts of the tasks that were under way lately',
      request: { query: z.strictObject({ since: span.prefault('24h'), limit: limit(100) }) },
      responses: answers(z.object({ lanes: z.array(Lane), more: z.boolean() })),
    }),
    async ({ req, json, var: { daemon } }) => json(await timeline(daemon, req.valid('query')), 200),
  )
  .openapi(
    createRoute({
      method: 'get',
      path: '/stats',
      summary: 'Outcomes, causes of death and cost, by agent, team and day',
      request: { query: z.strictObject({ since: span.prefault('7d') }) },
      responses: answers(Stats),
    }),
    async ({ req, json, var: { daemon } }) => json(await stats(daemon, req.valid('query')), 200),
  )
  .openapi(
    createRoute({
      method: 'post',
      path: '/pause',
      summary: 'Hold new attempts',
      request: whichAgent,
      responses: answers(Status),
    }),
    async ({ req, json, var: { daemon, call } }) => json(await invoke(daemon, 'pause', req.valid('json'), call), 200),
  )
  .openapi(
    createRoute({
      method: 'post',
      path: '/resume',
      summary: "End a pause; the tasks that it held take this token's environment",
      request: whichAgent,
      responses: answers(Status),
    }),
    async ({ req, json, var: { daemon, call } }) => json(await invoke(daemon, 'resume', req.valid('json'), call), 200),
  )
  .openapi(
    createRoute({
      method: 'post',
      path: '/drain',
      summary: 'Let a host finish its attempts and take no new ones, or let it take work again',
      request: { body: body(z.strictObject({ host: z.string(), draining: z.boolean() })) },
      responses: answers(Host),
    }),
    async ({ req, json, var: { daemon, call } }) => {
      const { host, draining } = req.valid('json');
      return json(await invoke(daemon, 'drain', { host, isDraining: draining }, call), 200);
    },
  );

export const noticeRoutes = router()
  .openapi(
    createRoute({
      method: 'get',
      path: '/notices',
      summary: 'The open notices; reading does not acknowledge them',
      responses: answers(z.array(Notice)),
    }),
    async ({ json, var: { daemon, call } }) => json(await inbox(daemon, {}, call), 200),
  )
  .openapi(
    createRoute({
      method: 'get',
      path: '/attention',
      summary: 'The oldest open notices, each with its task',
      request: { query: z.strictObject({ limit: limit(20) }) },
      responses: answers(Attention),
    }),
    async ({ req, json, var: { daemon } }) => json(await attention(daemon, req.valid('query')), 200),
  )
  .openapi(
    createRoute({
      method: 'post',
      path: '/notices/ack',
      summary: "Acknowledge notices, by their own ids or their tasks'",
      request: { body: body(z.strictObject({ ids: z.array(z.string()).min(1).max(10_000) })) },
      responses: answers(z.array(Notice)),
    }),
    async ({ req, json, var: { daemon, call } }) => json(await invoke(daemon, 'ack', req.valid('json'), call), 200),
  );
