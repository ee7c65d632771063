import { execFileSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { createServer, type RequestListener } from 'node:http';
import { createServer as createTlsServer } from 'node:https';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { onTestFinished } from 'vitest';
import { listen, send } from './mock-server.ts';
import type { World } from './world.ts';

const NAMES = ['platform.claude.com', 'api.anthropic.com', 'oauth2.googleapis.com', 'www.googleapis.com'];

const scope = 'user:inference user:profile';

export const RENEWED = 'dummy-renewed-refresh-token';

export function unsignedJwt(claims: object): string {
  return [{ alg: 'none' }, claims, 'unsigned']
    .map((part) => Buffer.from(JSON.stringify(part)).toString('base64url'))
    .join('.');
}

/**
 * Renews any login. The agents' token addresses are built in, so it also stands as the world's HTTPS proxy. It answers
 * every request itself, and forwards none.
 */
export async function withMockLogin(w: World) {
  const [key, cert] = [join(w.root, 'key.pem'), join(w.root, 'cert.pem')];
  const names = `subjectAltName=${NAMES.map((name) => `DNS:${name}`).join()}`;
  const kind = ['-x509', '-newkey', 'ec', '-pkeyopt', 'ec_paramgen_curve:P-256', '-nodes', '-subj', '/CN=mock'];
  execFileSync('openssl', ['req', ...kind, '-addext', names, '-keyout', key, '-out', cert], { stdio: 'pipe' });

  const renewals: string[] = [];
  const answer: RequestListener = async (request, response) => {
    const body = await text(request).catch(() => '');
    if (!request.url?.endsWith('/token')) return send(response, request.url?.includes('info') ? 200 : 404, { scope });
    renewals.push(body);
    const token = unsignedJwt({ exp: Math.floor(Date.now() / 1000) + 86_400 });
    return send(response, 200, {
      access_token: token,
      refresh_token: RENEWED,
      expires_in: 86_400,
      token_type: 'Bearer',
      scope,
    });
  };
  const tls = createTlsServer({ key: readFileSync(key), cert: readFileSync(cert) }, answer);
  const proxy = createServer(answer).on('connect', (_, socket) => {
    socket.on('error', () => {}).write('HTTP/1.1 200 OK\r\n\r\n');
    tls.emit('connection', socket);
  });
  const mock = await listen(proxy, renewals);
  onTestFinished(() => mock.close());
  Object.assign(w.env, { HTTPS_PROXY: mock.url, NO_PROXY: '127.0.0.1', NODE_EXTRA_CA_CERTS: cert });
  return mock;
}
