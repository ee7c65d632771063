import { randomUUID } from 'node:crypto';
import { HTTPException } from 'hono/http-exception';
import { type Daemon, internalCall } from '../../../app/operations/call.ts';
import { findGrant } from '../../../platform/store/grants.ts';
import { digest } from '../../../platform/system/files.ts';
import { version } from '../../../platform/system/installation.ts';
import { answerError } from '../errors.ts';
import { tokenOf } from '../guard.ts';
import { actionRoutes } from './actions.ts';
import { eventRoutes } from './events.ts';
import { fleetRoutes, noticeRoutes } from './fleet.ts';
import { router, taskAt } from './routing.ts';
import { taskRoutes } from './tasks.ts';

const routes = router()
  .route('/', taskRoutes)
  .route('/', actionRoutes)
  .route('/', noticeRoutes)
  .route('/', fleetRoutes);

/** For `hono/client`, which gives the page its types. */
export type Api = typeof routes;

/** What a generated client calls a route: `getTaskLogs` for GET /api/tasks/{id}/logs. */
function operationId({ method, path }: { method: string; path: string }): string {
  const name = path.replace('/api', '').replace('/tasks/{id}', '/task');
  return method + name.replace(/\/(.)/g, (_, first) => first.toUpperCase());
}

export function createApi(daemon: Daemon): ReturnType<typeof router> {
  const api = router();
  api.use(async ({ req, set }, next) => {
    const token = tokenOf({ req });
    const grant = findGrant(daemon.home, token);
    if (!grant) throw new HTTPException(401, { message: 'the token has just expired' });
    const key = digest(`${token} ${req.path} ${req.header('idempotency-key') ?? randomUUID()}`);
    set('daemon', daemon);
    set('call', { ...internalCall(grant.env), key, cwd: grant.cwd, closed: req.raw.signal });
    set('isStillGranted', () => findGrant(daemon.home, token) !== undefined);
    await daemon.engine.catchUp();
    await next();
  });
  api.use('/api/tasks/:id/:part/*', ({ req }, next) => taskAt(daemon, req.param('id')).then(next));
  api.route('/api', routes).route('/api', eventRoutes(daemon));
  for (const known of api.openAPIRegistry.definitions)
    if (known.type === 'route') known.route.operationId = operationId(known.route);
  api.openAPIRegistry.registerComponent('securitySchemes', 'token', { type: 'http', scheme: 'bearer' });
  api.doc31('/api/openapi.json', {
    openapi: '3.1.0',
    info: { title: 'heeler', version, description: '`heeler ui --no-open --json` prints the address and a token.' },
    security: [{ token: [] }],
  });
  api.notFound(({ json }) => json({ error: 'there is no such route; /api/openapi.json lists them' }, 404));
  api.onError(answerError);
  return api;
}
