import { randomBytes } from 'node:crypto';
import { join } from 'node:path';
import type { HttpAddress, HttpServer } from '../../app/operations/integrations.ts';
import type { Services } from '../../app/operations/services.ts';
import { forgetGrants } from '../../platform/store/grants.ts';
import { digest, readJson, writeJson } from '../../platform/system/files.ts';
import type { Home } from '../../platform/system/home.ts';
import { exclusively } from '../../platform/system/locks.ts';

const FORGET_GRANTS_EVERY_MS = 3_600_000;

type StoredAddress = Pick<HttpAddress, 'port' | 'token'>;

/** HTTP starts when its address is first requested. The address is stored, since settings and links contain it. */
export class LoopbackServer implements HttpServer {
  private readonly file: string;
  private listening: HttpAddress | undefined;

  constructor(
    private readonly home: Home,
    private readonly services: () => Services,
  ) {
    this.file = join(home.secrets, 'http+address.json');
  }

  address(): Promise<HttpAddress> {
    return exclusively(this.file, async () => {
      this.listening ??= await this.listen();
      return this.listening;
    });
  }

  /** Listens again if an earlier daemon did. */
  async resume(): Promise<void> {
    const before = readJson<StoredAddress>(this.file);
    if (before && (await this.address()).port !== before.port) {
      throw new Error(
        `port ${before.port} is taken, so HTTP has a new address; \`heeler ui\` and \`heeler hook --http\` print it`,
      );
    }
  }

  private async listen(): Promise<HttpAddress> {
    const { listenOnLoopback } = await import('./app.ts');
    const { port: wanted, token } = readJson<StoredAddress>(this.file) ?? {
      port: 0,
      token: randomBytes(24).toString('hex'),
    };
    const metricsToken = digest(`metrics ${token}`).slice(0, 48);
    const listenOn = (port: number): Promise<number> =>
      listenOnLoopback(this.services(), port, { hook: token, metrics: metricsToken });
    const port = await listenOn(wanted).catch(() => listenOn(0));
    writeJson(this.file, { port, token } satisfies StoredAddress);
    forgetGrants(this.home, Date.now());
    setInterval(() => forgetGrants(this.home, Date.now()), FORGET_GRANTS_EVERY_MS);
    return { port, token, metricsToken };
  }
}
