import { request } from 'node:http';
import type { World } from './world.ts';

interface Options {
  method?: string;
  body?: unknown;
  headers?: Record<string, string | number>;
}

export interface ServerEvent {
  event: string;
  id?: string;
  data;
}

/** The HTTP API, as the holder of a link from `heeler ui` sees it. */
export async function openApi(w: World, options: Parameters<World['start']>[1] = {}) {
  const address = JSON.parse((await w.start(['ui', '--no-open', '--json'], options).outcome).stdout);
  const send = (path: string, { method, body, headers }: Options, onResponse) => {
    const all = { authorization: `Bearer ${address.api.token}`, 'content-type': 'application/json', ...headers };
    const settings = { method: method ?? (body === undefined ? 'GET' : 'POST'), headers: all, agent: false, path };
    return request(new URL(address.url).origin, settings, onResponse).end(
      typeof body === 'string' ? body : JSON.stringify(body),
    );
  };
  const ask = (path: string, options: Options = {}) =>
    new Promise<{ status: number; headers; text: string; json }>((resolve, reject) =>
      send(path, options, async (reply) => {
        const text = Buffer.concat(await reply.toArray()).toString();
        const json = reply.headers['content-type']?.includes('json') ? JSON.parse(text) : undefined;
        resolve({ status: reply.statusCode, headers: reply.headers, text, json });
      }).on('error', reject),
    );
  /** Gathers a stream's events until it is closed, by either side. */
  const listen = (path: string, after?: string) => {
    const heard = { events: [] as ServerEvent[], isOver: false, close: () => void outgoing.destroy() };
    let unfinished = '';
    const outgoing = send(path, { headers: after ? { 'last-event-id': after } : {} }, (reply) =>
      reply
        .setEncoding('utf8')
        .on('error', () => {})
        .on('data', (chunk) => {
          const blocks = (unfinished + chunk).split('\n\n');
          unfinished = blocks.pop();
          for (const block of blocks) {
            const fields = Object.fromEntries(block.split('\n').map((line) => line.split(/: (.*)/s, 2)));
            if (fields.event !== 'alive') heard.events.push({ ...fields, data: JSON.parse(fields.data) });
          }
        }),
    );
    outgoing.on('error', () => {}).on('close', () => Object.assign(heard, { isOver: true }));
    return heard;
  };
  return { address, ask, listen, get: async (path: string) => (await ask(`/api${path}`)).json };
}
