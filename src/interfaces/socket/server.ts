import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { chmodSync, linkSync, rmSync } from 'node:fs';
import { createServer, type Socket } from 'node:net';
import { basename } from 'node:path';
import type { Connection } from '../../app/operations/call.ts';
import { BadInput, messageOf, Refusal } from '../../core/errors.ts';
import { digest, readOrMakeJson } from '../../platform/system/files.ts';
import { type Home, PRIVATE_FILE } from '../../platform/system/home.ts';
import { log } from '../../platform/system/log.ts';
import { parseJson } from '../../platform/system/text.ts';
import { onLines, type Reply, type Request } from './protocol.ts';

const LARGEST_REQUEST = 256 * 1024 * 1024;

export type Handler = (request: Request, connection: Connection) => Promise<unknown>;

/** Serves one request per connection. Returns the function that tells the clients of a deliberate stop. */
export async function serve(home: Home, handler: Handler): Promise<(reply: Reply | null) => void> {
  const socketKey = readOrMakeJson(home.socketKey, () => randomBytes(24).toString('hex'));
  const clients = new Set<Socket>();
  const server = createServer((socket) => {
    clients.add(socket);
    socket.on('error', () => {}).on('close', () => clients.delete(socket));
    socket.on('data', () => socket.bytesRead > LARGEST_REQUEST && socket.destroy());
    onLines(socket, (line) => void answer(socket, line, socketKey, handler));
  });
  // The daemon runs in its home, so a relative name works, and stays within the length limit of socket paths.
  const name = basename(home.socket);
  for (const path of [name, home.socketForRuns]) rmSync(path, { force: true });
  await once(server.listen({ path: name, backlog: 4096 }), 'listening');
  chmodSync(name, PRIVATE_FILE.mode);
  linkSync(name, home.socketForRuns);
  return (reply) => {
    server.close();
    if (reply) for (const socket of clients) void write(socket, reply);
  };
}

function write(socket: Socket, reply: Reply): Promise<void> {
  return new Promise((resolve) => socket.write(`${JSON.stringify(reply)}\n`, () => resolve()));
}

async function answer(socket: Socket, line: string, socketKey: string, handler: Handler): Promise<void> {
  const closed = new AbortController();
  socket.on('close', () => closed.abort());
  try {
    const request = parseJson<Request>(line);
    if (!request) throw new BadInput('the request is not JSON');
    const result = await handler(request, {
      confined: digest(String(request.socketKey)) === digest(socketKey) ? undefined : { worker: request.worker },
      closed: closed.signal,
      send: (item) => write(socket, { item }),
      backlog: () => socket.writableLength,
    });
    await write(socket, { result: result ?? null });
  } catch (error) {
    const isExpected = error instanceof BadInput || error instanceof Refusal || closed.signal.aborted;
    if (!isExpected) log(error instanceof Error ? String(error.stack) : String(error));
    await write(socket, { error: messageOf(error), badInput: error instanceof BadInput });
  }
}
