import { once } from 'node:events';
import type { AddressInfo } from 'node:net';
import { createAdaptorServer } from '@hono/node-server';
import { Hono } from 'hono';
import { secureHeaders } from 'hono/secure-headers';
import { internalCall } from '../../app/operations/call.ts';
import { invoke } from '../../app/operations/invoke.ts';
import type { Services } from '../../app/operations/services.ts';
import { parsePayload } from '../../execution/sessions/payload.ts';
import { findGrant, redeemTicket } from '../../platform/store/grants.ts';
import { untied } from '../../platform/system/environment.ts';
import { answerError } from './errors.ts';
import { isSame, loopbackOnly, tokenOf, wantsToken } from './guard.ts';
import { page } from './page.ts';

const [NONE, SELF] = [["'none'"], ["'self'"]];

/** Even if an agent's text were rendered as HTML, it could not run scripts or load anything. */
const POLICY = {
  defaultSrc: NONE,
  scriptSrc: SELF,
  styleSrc: SELF,
  fontSrc: SELF,
  imgSrc: SELF,
  connectSrc: SELF,
  baseUri: NONE,
  formAction: NONE,
  frameAncestors: NONE,
};

/** Listens on loopback, on that port or for 0 on any, and returns the port. */
export async function listenOnLoopback(
  services: Services,
  port: number,
  tokens: { hook: string; metrics: string },
): Promise<number> {
  const isGranted = (token: string): boolean => findGrant(services.home, token) !== undefined;
  // The API and the metrics are loaded when they are first asked for, which keeps the idle daemon small.
  let api: Promise<Pick<Hono, 'fetch'>> | undefined;
  const app = new Hono()
    .use(loopbackOnly)
    .use(secureHeaders({ contentSecurityPolicy: POLICY, strictTransportSecurity: false }))
    .use(async ({ header }, next) => {
      await next();
      header('cache-control', 'no-store');
    })
    .all('/api/*', wantsToken(isGranted), async ({ req, env }) => {
      api ??= import('./api/api.ts').then(({ createApi }) => createApi(services));
      return (await api).fetch(req.raw, env);
    })
    .post(
      '/redeem',
      wantsToken((ticket) => findGrant(services.home, ticket, 'ticket') !== undefined),
      ({ req, json }) => json({ token: redeemTicket(services.home, tokenOf({ req })) }),
    )
    .get(
      '/metrics',
      wantsToken((token) => isSame(token, tokens.metrics) || isGranted(token)),
      async () => (await import('./metrics.ts')).metrics(services),
    )
    .post(
      '/hook',
      wantsToken((token) => isSame(token, tokens.hook)),
      async ({ req, json }) => {
        // A worker that heeler started is audited from its event stream.
        if (req.header('x-heeler-run')) return json({});
        const env = {
          ...untied(process.env),
          HEELER_TASK_ID: req.header('x-heeler-task-id'),
          HEELER_TEAM: req.header('x-heeler-team'),
        };
        return json(
          (await invoke(services, 'hook', { payload: parsePayload(await req.text()) }, internalCall(env))).output ?? {},
        );
      },
    )
    .route('/', page)
    .onError(answerError);
  const server = createAdaptorServer({ fetch: app.fetch });
  await once(server.listen(port, '127.0.0.1'), 'listening');
  return (server.address() as AddressInfo).port;
}
