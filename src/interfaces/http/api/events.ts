import { Hono } from 'hono';
import { type SSEStreamingApi, streamSSE } from 'hono/streaming';
import * as z from 'zod/mini';
import type { Call } from '../../../app/operations/call.ts';
import { invoke } from '../../../app/operations/invoke.ts';
import { findWithAttempt } from '../../../app/operations/look.ts';
import type { Services } from '../../../app/operations/services.ts';
import { logView } from '../../../app/operations/views.ts';
import { table } from '../../../contract/values.ts';
import { ChangeView, LogView } from '../../../contract/views.ts';
import { validate } from '../../../platform/config/validate.ts';
import type { LogEntry } from '../../../platform/store/task-logs.ts';
import { Alarm } from '../../../platform/system/alarm.ts';
import { Feed } from './feed.ts';

const KEEP_ALIVE_MS = 5_000;
const RECONNECT_MS = 1_000;

export interface Caller {
  Variables: { call: Call; isStillGranted: () => boolean };
}

export const STREAMS = {
  changes: {
    path: '/events',
    summary: 'Every change, as server-sent events',
    query: table({}),
    event: ChangeView,
    description:
      '`change` names what has changed. `reset` comes first, and wherever changes were lost: read all that you need again. `alive` fills a silence of five seconds.',
  },
  logs: {
    path: '/tasks/{id}/logs/events',
    summary: "A task's log as it grows, until the task has ended",
    query: table({ after: z._default(z.coerce.number('must be a number'), 0), review: z.optional(z.stringbool()) }),
    event: z.array(LogView),
    description: '`entries` holds new entries, and `end` says that the task has ended.',
  },
};

export function eventRoutes(services: Services): Hono<Caller> {
  const { engine, clock } = services;
  const feed = new Feed(engine);
  const routes = new Hono<Caller>();
  routes.get('/events', (context) =>
    streamSSE(context, async (stream) => {
      const alarm = new Alarm(clock);
      const stopListening = engine.onChange(() => alarm.ring());
      stream.onAbort(() => alarm.ring());
      let seen = context.req.header('last-event-id') ?? '';
      while (!stream.aborted && context.var.isStillGranted()) {
        seen = await catchUp(stream, feed, seen);
        await alarm.sleepUntil(clock.now() + KEEP_ALIVE_MS);
      }
      stopListening();
    }),
  );
  routes.get('/tasks/:id/logs/events', async (context) => {
    const { req, var: caller } = context;
    const id = req.param('id');
    // Validate before the stream starts, while an error status can still be sent.
    const query = validate(STREAMS.logs.query, req.query(), '', ': ');
    const after = Number(req.header('last-event-id')) || query.after;
    await findWithAttempt(services, id);
    return streamSSE(context, async (stream) => {
      let [backlog, sent] = [0, Promise.resolve()];
      const send = (item: unknown): Promise<void> => {
        const entries = item as LogEntry[];
        if (entries.length === 0 || !caller.isStillGranted()) return sent;
        const data = JSON.stringify(entries.map(logView));
        backlog += data.length;
        sent = sent.then(async () => {
          await stream.writeSSE({ event: 'entries', id: String(entries.at(-1)?.at), data, retry: RECONNECT_MS });
          backlog -= data.length;
        });
        return sent;
      };
      await invoke(
        services,
        'logs',
        { ...query, id, after, follow: true },
        { ...caller.call, send, backlog: () => backlog },
      );
      await sent;
      await stream.writeSSE({ event: 'end', data: '{}' });
    });
  });
  return routes;
}

/** Sends the events after `seen` and returns the last id. Readers share one feed, so a slow one needs no buffer. */
async function catchUp(stream: SSEStreamingApi, feed: Feed, seen: string): Promise<string> {
  const [events, { latest }] = [feed.after(seen), feed];
  if (events === null) await stream.writeSSE({ event: 'reset', id: latest, data: '{}', retry: RECONNECT_MS });
  else if (events.length === 0) await stream.writeSSE({ event: 'alive', data: '{}', retry: RECONNECT_MS });
  for (const event of events ?? []) await stream.writeSSE({ event: 'change', ...event });
  return latest;
}
