import { once } from 'node:events';
import { type AddressInfo, createServer } from 'node:net';

/** A port that was handed out may not be bound yet, and the kernel would offer it again. */
const recent: number[] = [];
const REMEMBERED = 2_000;

export async function freePort(): Promise<number> {
  for (let tries = 1; ; tries++) {
    const server = createServer().listen(0, '127.0.0.1');
    await once(server, 'listening');
    const { port } = server.address() as AddressInfo;
    server.close();
    if (recent.includes(port) && tries < 20) continue;
    if (recent.push(port) > REMEMBERED) recent.shift();
    return port;
  }
}
