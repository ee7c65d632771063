import type { Press } from '../../app/operations/buttons.ts';
import type { Resources } from '../../execution/jobs/context.ts';
import type { ChannelConfig, Config } from '../../platform/config/schema.ts';
import { channelSecrets } from '../../platform/config/secrets.ts';
import { digest } from '../../platform/system/files.ts';
import { Courier } from './sender.ts';

/** Keeps one courier for each configured channel. */
export class Couriers {
  private readonly couriers = new Map<string, Courier>();
  private readonly started = new Set<string>();
  private config: Config | undefined;
  /** Among several hosts that have one channel, only one carries notices to it. */
  carries = (_key: string): boolean => true;

  constructor(
    private readonly resources: Resources,
    private readonly onPress: (press: Press) => Promise<string>,
  ) {}

  /** Follows any edit to the settings, or to the secrets that they name. */
  sync(): void {
    const { home, settings } = this.resources;
    const config = settings.current(null);
    const isEdited = config !== this.config;
    this.config = config;
    const keyOf = (channel: ChannelConfig): string =>
      digest(JSON.stringify([channel, channelSecrets(home, config, [channel]).values])).slice(0, 16);
    const wanted = new Map(config.notify.map((channel) => [keyOf(channel), channel]));
    for (const [key, courier] of this.couriers) {
      if (!wanted.has(key) || (this.started.has(key) && !this.carries(key))) {
        this.couriers.delete(key);
        this.started.delete(key);
        courier.stop();
      } else if (isEdited) courier.wake();
    }
    for (const [key, channel] of wanted) {
      const name = channel.name ?? `${channel.kind} #${config.notify.indexOf(channel) + 1}`;
      const courier = this.couriers.get(key) ?? new Courier(this.resources, channel, name, key);
      this.couriers.set(key, courier);
      if (this.started.has(key) || !this.carries(key)) continue;
      this.started.add(key);
      courier.start(this.onPress);
    }
  }

  keys(): string[] {
    return [...this.couriers.keys()];
  }

  wake(): void {
    this.sync();
    for (const courier of this.couriers.values()) courier.wake();
  }

  faults(): string[] {
    return [...this.couriers.values()].flatMap((courier) => courier.faults());
  }

  trial(): Promise<{ name: string; fault: string | null }[]> {
    this.sync();
    return Promise.all(
      [...this.couriers.values()].map(async (courier) => ({ name: courier.name, fault: await courier.trial() })),
    );
  }
}
