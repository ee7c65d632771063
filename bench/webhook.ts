import { once } from 'node:events';
import { createServer } from 'node:http';
import { listen } from '../test/support/mock-server.ts';
import { now } from './measure.ts';

/** A channel on loopback. `arrival` gives the time of its next message. */
export async function webhook(): Promise<{ notify: object[]; arrival(): Promise<number>; close(): void }> {
  const receiver = createServer((_, response) => response.end());
  const { url, close } = await listen(receiver, []);
  return { notify: [{ kind: 'webhook', url }], arrival: () => once(receiver, 'request').then(now), close };
}
