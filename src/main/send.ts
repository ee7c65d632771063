import { json } from 'node:stream/consumers';
import { exchange, type Outgoing } from '../integrations/forges/transport.ts';

/** Sends the one request on standard input to a forge, for a daemon that may die meanwhile. */
export async function sendRequest(): Promise<void> {
  const outcome = await exchange((await json(process.stdin)) as Outgoing);
  process.stdout.on('error', () => {}).write(JSON.stringify(outcome));
}
