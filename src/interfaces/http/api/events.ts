import { createRoute, z } from '@hono/zod-openapi';
import { type SSEStreamingApi, streamSSE } from 'hono/streaming';
import type { Daemon } from '../../../app/operations/call.ts';
import { findWithAttempt, logs } from '../../../app/operations/look.ts';
import { iso } from '../../../app/operations/views.ts';
import { Change, LogEntry } from '../../../contract/views.ts';
import type { LogEntry as StoredEntry } from '../../../platform/store/task-logs.ts';
import { Alarm } from '../../../platform/system/alarm.ts';
import { Feed } from './feed.ts';
import { router, streams, taskParams } from './routing.ts';

const KEEP_ALIVE_MS = 5_000;
const RECONNECT_MS = 1_000;

const resumable = z.object({ 'last-event-id': z.string().optional().describe('Go on after this event') });

export function entryView({ at, ...entry }: StoredEntry): z.infer<typeof LogEntry> {
  return { at: iso(at), cursor: at, ...entry };
}

export function eventRoutes(daemon: Daemon): ReturnType<typeof router> {
  const feed = new Feed(daemon.engine);
  const routes = router();
  routes.openapi(
    createRoute({
      method: 'get',
      path: '/events',
      summary: 'Every change, as server-sent events',
      request: { headers: resumable },
      responses: streams(
        Change,
        '`change` names what has changed. `reset` comes first, and wherever changes were lost: read all that you need again. `alive` fills a silence of five seconds.',
      ),
    }),
    (context) =>
      streamSSE(context, async (stream) => {
        const alarm = new Alarm();
        const stopListening = daemon.engine.onChange(() => alarm.ring());
        stream.onAbort(() => alarm.ring());
        let seen = context.req.header('last-event-id') ?? '';
        while (!stream.aborted && context.var.isStillGranted()) {
          seen = await catchUp(stream, feed, seen);
          await alarm.sleepUntil(Date.now() + KEEP_ALIVE_MS);
        }
        stopListening();
      }),
  );
  routes.openapi(
    createRoute({
      method: 'get',
      path: '/tasks/{id}/logs/events',
      summary: "A task's log as it grows, until the task has ended",
      request: {
        params: taskParams,
        headers: resumable,
        query: z.strictObject({ after: z.coerce.number().default(0) }),
      },
      responses: streams(z.array(LogEntry), '`entries` holds new entries, and `end` says that the task has ended.'),
    }),
    async (context) => {
      // A bad id is refused while there is still a status to say so with.
      await findWithAttempt(daemon, context.req.valid('param').id);
      return streamSSE(context, async (stream) => {
        const { req, var: caller } = context;
        const after = Number(req.header('last-event-id')) || req.valid('query').after;
        let [backlog, sent] = [0, Promise.resolve()];
        const send = (item: unknown): Promise<void> => {
          const entries = item as StoredEntry[];
          if (entries.length === 0 || !caller.isStillGranted()) return sent;
          const data = JSON.stringify(entries.map(entryView));
          backlog += data.length;
          sent = sent.then(async () => {
            await stream.writeSSE({ event: 'entries', id: String(entries.at(-1)?.at), data, retry: RECONNECT_MS });
            backlog -= data.length;
          });
          return sent;
        };
        const call = { ...caller.call, send, backlog: () => backlog };
        await logs(daemon, { id: req.valid('param').id, after, follow: true }, call);
        await sent;
        await stream.writeSSE({ event: 'end', data: '{}' });
      });
    },
  );
  return routes;
}

/** Each reader takes events at its own pace, so a slow one costs no memory. Returns the last that it was sent. */
async function catchUp(stream: SSEStreamingApi, feed: Feed, seen: string): Promise<string> {
  const [events, { latest }] = [feed.after(seen), feed];
  if (events === null) await stream.writeSSE({ event: 'reset', id: latest, data: '{}', retry: RECONNECT_MS });
  else if (events.length === 0) await stream.writeSSE({ event: 'alive', data: '{}', retry: RECONNECT_MS });
  for (const event of events ?? []) await stream.writeSSE({ event: 'change', ...event });
  return latest;
}
