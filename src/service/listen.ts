import { randomBytes } from 'node:crypto';
import { join } from 'node:path';
import { readJson, writeJson } from '../system/files.ts';
import { exclusively } from '../system/locks.ts';
import type { Daemon } from './call.ts';

interface Address {
  port: number;
  token: string;
}

let listening: Address | undefined;

function addressFile({ home }: Daemon): string {
  return join(home.secrets, 'http+address.json');
}

/** HTTP is off until someone asks for its address. That address is kept, because it is written into their settings. */
export function hookAddress(daemon: Daemon): Promise<{ url: string; token: string }> {
  return exclusively('http', async () => {
    if (!listening) {
      const { listenOnLoopback } = await import('../http/app.ts');
      const { port, token } = readJson<Address>(addressFile(daemon)) ?? {
        port: 0,
        token: randomBytes(24).toString('hex'),
      };
      listening = {
        port: await listenOnLoopback(daemon, port, token).catch(() => listenOnLoopback(daemon, 0, token)),
        token,
      };
      writeJson(addressFile(daemon), listening);
    }
    return { url: `http://127.0.0.1:${listening.port}/hook`, token: listening.token };
  });
}

export async function resumeListening(daemon: Daemon): Promise<void> {
  const before = readJson<Address>(addressFile(daemon));
  if (before && !(await hookAddress(daemon)).url.includes(`:${before.port}/`)) {
    throw new Error(`port ${before.port} is taken, so HTTP hooks have a new address; \`heeler hook --http\` prints it`);
  }
}
