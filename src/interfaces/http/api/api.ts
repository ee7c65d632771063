import { randomUUID } from 'node:crypto';
import { Hono } from 'hono';
import { HTTPException } from 'hono/http-exception';
import { type Call, findTask, internalCall } from '../../../app/operations/call.ts';
import { invoke } from '../../../app/operations/invoke.ts';
import type { Services } from '../../../app/operations/services.ts';
import type { Routed } from '../../../contract/routes.ts';
import { BadInput, messageOf } from '../../../core/errors.ts';
import type { Task } from '../../../core/task/task.ts';
import { findGrant } from '../../../platform/store/grants.ts';
import { digest } from '../../../platform/system/files.ts';
import { answerError } from '../errors.ts';
import { tokenOf } from '../guard.ts';
import { type Caller, eventRoutes } from './events.ts';
import { openApiDocument } from './openapi.ts';
import { bodyOf, queryOf, routedOperations } from './requests.ts';

/** These give a task that has ended the caller's environment. */
const REOPENING: Routed[] = ['retry', 'merge', 'check'];

export function createApi(services: Services): Hono<Caller> {
  const api = new Hono<Caller>().basePath('/api');
  api.use(async ({ req, set }, next) => {
    const token = tokenOf({ req });
    const grant = findGrant(services.home, token);
    if (!grant) throw new HTTPException(401, { message: 'the token has just expired' });
    const key = digest(`${token} ${req.path} ${req.header('idempotency-key') ?? randomUUID()}`);
    set('call', { ...internalCall(grant.env), key, cwd: grant.cwd, closed: req.raw.signal });
    set('isStillGranted', () => findGrant(services.home, token) !== undefined);
    await services.engine.catchUp();
    await next();
  });
  api.use('/tasks/:id/*', ({ req }, next) => taskAt(services, req.param('id')).then(next));
  for (const { name, method, path, input } of routedOperations()) {
    api.on(method, path.replace('{id}', ':id'), async ({ req, json, var: { call } }) => {
      const id = req.param('id');
      const params = { ...(method === 'get' ? queryOf(req.query(), input) : await bodyOf(req)), ...(id && { id }) };
      const caller = id && REOPENING.includes(name) ? await inOwnEnvironment(services, id, call) : call;
      return json<object>(await invoke(services, name, params, caller));
    });
  }
  api.route('/', eventRoutes(services));
  api.get('/openapi.json', ({ json }) => json(openApiDocument()));
  api.notFound(({ json }) => json({ error: 'there is no such route; /api/openapi.json lists them' }, 404));
  api.onError(answerError);
  return api;
}

function taskAt(services: Services, id: string): Promise<Task> {
  return findTask(services, id).catch((error) => {
    throw error instanceof BadInput ? new HTTPException(404, { message: messageOf(error) }) : error;
  });
}

/** An HTTP request has no shell environment, so the task keeps its own if that is still stored. */
async function inOwnEnvironment(services: Services, id: string, call: Call): Promise<Call> {
  return { ...call, env: services.vault.environment((await taskAt(services, id)).id) ?? call.env };
}
