import { PgBoss } from 'pg-boss';
import type { Clock } from '../../platform/system/clock.ts';
import { connectionOptions } from './connection.ts';
import { SESSION_SETTINGS } from './postgres.ts';

/** pg-boss calls an instance dead when it has missed this many heartbeats. */
const MAX_MISSED = 3;
/** pg-boss keeps up to twenty earlier instances of each host. */
const MOST_INSTANCES = 100_000;
const LONGEST_GAP_MS = 8_000;

export async function startBoss(url: string, host: string, timeoutMs: number): Promise<PgBoss> {
  const boss = new PgBoss({
    ...(connectionOptions(url) as object),
    max: 2,
    schema: 'heeler_boss',
    schedule: false,
    useListenNotify: true,
    instanceName: host,
    instanceHeartbeatSeconds: Math.round(timeoutMs / 1000 / MAX_MISSED),
  });
  await boss.getDb().setSessionStatements?.([SESSION_SETTINGS]);
  // It retries by itself, and the daemon's own queries report a database that is away.
  return boss.on('error', () => {}).start();
}

/** Tells from pg-boss's heartbeats, which go by the database's clock, which hosts have stopped answering. */
export class Presence {
  private inTouchSince: number | null = null;
  private lastLookAt = 0;

  constructor(
    private readonly boss: PgBoss,
    private readonly clock: Clock,
  ) {}

  lostTouch(): void {
    this.inTouchSince = null;
  }

  async silent(hosts: string[]): Promise<string[]> {
    const instances = await this.boss.getInstances({ limit: MOST_INSTANCES });
    // If this host was frozen or disconnected, the others may have been too.
    if (this.clock.now() - this.lastLookAt > LONGEST_GAP_MS) this.lostTouch();
    this.lastLookAt = this.clock.now();
    this.inTouchSince ??= performance.now();
    const inTouchSeconds = (performance.now() - this.inTouchSince) / 1000;
    return hosts.filter((host) => {
      const ofHost = instances.filter(({ name }) => name === host);
      // No host could send heartbeats while the database was down, so give each time to resume.
      return ofHost.every(
        ({ live, heartbeatSeconds }) => !live && inTouchSeconds > heartbeatSeconds * (MAX_MISSED - 1),
      );
    });
  }
}
