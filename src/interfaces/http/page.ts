import { join } from 'node:path';
import { serveStatic } from '@hono/node-server/serve-static';
import { Hono } from 'hono';

const root = join(__dirname, 'dashboard');

/** The dashboard's static files. They hold no data, so they need no token. */
export const page = new Hono()
  .get('/assets/*', serveStatic({ root, rewriteRequestPath: (path) => path.slice('/assets'.length) }), ({ json }) =>
    json({ error: 'there is no such file' }, 404),
  )
  .get('*', serveStatic({ root, path: 'index.html' }));
