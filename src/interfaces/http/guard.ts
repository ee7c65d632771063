import { timingSafeEqual } from 'node:crypto';
import type { Context, MiddlewareHandler } from 'hono';
import { bodyLimit } from 'hono/body-limit';
import { every } from 'hono/combine';
import { LIMITS } from '../../contract/limits.ts';
import { digest } from '../../platform/system/files.ts';

/** Blocks other web pages, which could reach loopback by a cross-site request or by DNS rebinding. */
export const loopbackOnly: MiddlewareHandler = async ({ req, json }, next) => {
  const [host = '', origin] = [req.header('host'), req.header('origin')];
  if (!/^(127\.0\.0\.1|localhost):\d+$/.test(host)) return json({ error: 'the Host must be loopback' }, 403);
  if (origin !== undefined && origin !== `http://${host}`)
    return json({ error: 'requests from other origins are refused' }, 403);
  return next();
};

export function tokenOf({ req }: Pick<Context, 'req'>): string {
  return /^Bearer (.+)$/i.exec(req.header('authorization') ?? '')?.[1] ?? '';
}

export function isSame(given: string, expected: string): boolean {
  return timingSafeEqual(Buffer.from(digest(given)), Buffer.from(digest(expected)));
}

/** Accepts a request only if `opens` accepts its token, and its body, if any, is JSON within the size limit. */
export function wantsToken(opens: (token: string) => boolean): MiddlewareHandler {
  return every(
    async ({ req, json }, next) => {
      if (!opens(tokenOf({ req })))
        return json({ error: 'the token is missing or wrong' }, 401, { 'www-authenticate': 'Bearer' });
      if (req.method === 'POST' && !/^application\/json\b/i.test(req.header('content-type') ?? ''))
        return json({ error: 'the body must be application/json' }, 415);
      return next();
    },
    bodyLimit({
      maxSize: LIMITS.hookBytes,
      onError: ({ json }) => json({ error: 'the body is too large: the limit is 16 MiB' }, 413),
    }),
  );
}
