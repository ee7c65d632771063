import { timingSafeEqual } from 'node:crypto';
import { once } from 'node:events';
import type { AddressInfo } from 'node:net';
import { createAdaptorServer } from '@hono/node-server';
import { Hono, type MiddlewareHandler } from 'hono';
import { bodyLimit } from 'hono/body-limit';
import { parsePayload } from '../attach/payload.ts';
import { BadInput } from '../core/errors.ts';
import { type Daemon, internalCall } from '../service/call.ts';
import { hook } from '../service/hook.ts';
import { LIMITS } from '../service/limits.ts';
import { untied } from '../system/environment.ts';
import { digest } from '../system/files.ts';

/** Keeps out web pages, which can reach loopback by a cross-site request or by a name that they rebind. */
function guard(token: string): MiddlewareHandler {
  const expected = Buffer.from(digest(`Bearer ${token}`));
  return async ({ req, json }, next) => {
    const [host = '', origin] = [req.header('host'), req.header('origin')];
    if (!/^(127\.0\.0\.1|localhost):\d+$/.test(host)) return json({ error: 'the Host must be loopback' }, 403);
    if (origin !== undefined && origin !== `http://${host}`)
      return json({ error: 'requests from other origins are refused' }, 403);
    if (!timingSafeEqual(Buffer.from(digest(req.header('authorization') ?? '')), expected))
      return json({ error: 'the token is missing or wrong' }, 401);
    if (req.method === 'POST' && !/^application\/json\b/i.test(req.header('content-type') ?? ''))
      return json({ error: 'the body must be application/json' }, 415);
    return next();
  };
}

/** Listens on loopback, on that port or for 0 on any, and returns the port. */
export async function listenOnLoopback(daemon: Daemon, port: number, token: string): Promise<number> {
  const app = new Hono()
    .use(guard(token))
    .use(
      bodyLimit({
        maxSize: LIMITS.hookBytes,
        onError: ({ json }) => json({ error: 'the body is too large: the limit is 16 MiB' }, 413),
      }),
    )
    .post('/hook', async ({ req, json }) => {
      // A worker that heeler started is audited from its event stream.
      if (req.header('x-heeler-run')) return json({});
      const env = {
        ...untied(process.env),
        HEELER_TASK_ID: req.header('x-heeler-task-id'),
        HEELER_TEAM: req.header('x-heeler-team'),
      };
      return json((await hook(daemon, { payload: parsePayload(await req.text()) }, internalCall(env))).output ?? {});
    })
    .onError((error, { json }) => json({ error: error.message }, error instanceof BadInput ? 400 : 500));
  const server = createAdaptorServer({ fetch: app.fetch });
  await once(server.listen(port, '127.0.0.1'), 'listening');
  return (server.address() as AddressInfo).port;
}
