import { once } from 'node:events';
import { createServer, type Server, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import { text } from 'node:stream/consumers';

/** One answer of a model, whichever service it belongs to. */
export interface Move {
  says?: string | string[];
  shell?: string;
  writes?: Record<string, string>;
  /** An HTTP error, with the service's own `error` object. */
  status?: number;
  error?: object;
  headers?: Record<string, string>;
}

/** A model service's wire format. */
export interface Dialect {
  /** Answers a request that is no turn of the agent's loop. False if it is one. */
  aside(url: string, response: ServerResponse): boolean;
  events(move: Move, serial: number): object[];
}

export function send(response: ServerResponse, status: number, value: object, headers = {}): true {
  response.writeHead(status, { 'content-type': 'application/json', ...headers }).end(JSON.stringify(value));
  return true;
}

/** Listens on loopback. Each request of the agent's loop takes the next move; the last repeats. */
export async function startMockService(dialect: Dialect, moves: Move[]) {
  const requests: string[] = [];
  const server = createServer(async (request, response) => {
    const body = await text(request).catch(() => '');
    if (dialect.aside(request.url ?? '', response)) return;
    const serial = requests.push(body);
    const move = moves[Math.min(serial, moves.length) - 1];
    if (move.status) return send(response, move.status, { error: move.error }, move.headers);
    response.writeHead(200, { 'content-type': 'text/event-stream' });
    for (const event of dialect.events(move, serial)) response.write(`data: ${JSON.stringify(event)}\n\n`);
    response.end();
  });
  return listen(server, requests);
}

export async function listen(server: Server, requests: string[]) {
  await once(server.listen(0, '127.0.0.1'), 'listening');
  return {
    url: `http://127.0.0.1:${(server.address() as AddressInfo).port}`,
    /** Each request of the agent's loop, as JSON text. */
    requests,
    close() {
      server.closeAllConnections();
      server.close();
    },
  };
}
