import type { Press } from '../../app/operations/buttons.ts';
import type { StoreOutage } from '../../app/store-health.ts';
import type { ChannelConfig, Config } from '../../platform/config/schema.ts';
import { channelSecrets } from '../../platform/config/secrets.ts';
import { digest } from '../../platform/system/files.ts';
import { ChannelSender, type SenderNeeds } from './sender.ts';

/** Keeps one sender for each configured channel. */
export class ChannelSenders {
  private readonly senders = new Map<string, ChannelSender>();
  private readonly started = new Set<string>();
  private config: Config | undefined;

  constructor(
    private readonly resources: SenderNeeds,
    private readonly onPress: (press: Press) => Promise<string>,
    private readonly carries: (key: string) => boolean,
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
    for (const [key, sender] of this.senders) {
      if (!wanted.has(key) || (this.started.has(key) && !this.carries(key))) {
        this.senders.delete(key);
        this.started.delete(key);
        sender.stop();
      } else if (isEdited) sender.wake();
    }
    for (const [key, channel] of wanted) {
      const name = channel.name ?? `${channel.kind} #${config.notify.indexOf(channel) + 1}`;
      const sender = this.senders.get(key) ?? new ChannelSender(this.resources, channel, name, key);
      this.senders.set(key, sender);
      if (this.started.has(key) || !this.carries(key)) continue;
      this.started.add(key);
      sender.start(this.onPress);
    }
  }

  keys(): string[] {
    return [...this.senders.keys()];
  }

  wake(): void {
    this.sync();
    for (const sender of this.senders.values()) sender.wake();
  }

  /** Tells each channel, once, of an outage that keeps notices from being stored. */
  alert(outage: StoreOutage): void {
    for (const key of this.started) void this.senders.get(key)?.alert(outage);
  }

  faults(): string[] {
    return [...this.senders.values()].flatMap((sender) => sender.faults());
  }

  trial(): Promise<{ name: string; fault: string | null }[]> {
    this.sync();
    return Promise.all(
      [...this.senders.values()].map(async (sender) => ({ name: sender.name, fault: await sender.trial() })),
    );
  }
}
