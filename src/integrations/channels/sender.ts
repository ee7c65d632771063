import type { Message } from '../../app/compose.ts';
import type { Press } from '../../app/operations/buttons.ts';
import { iso, noticeView } from '../../app/operations/views.ts';
import type { StoreOutage } from '../../app/store-health.ts';
import type { NoticeView } from '../../contract/views.ts';
import {
  afterFailure,
  afterSuccess,
  nextPosting,
  noPostings,
  type Posting,
  type Postings,
} from '../../core/delivery/schedule.ts';
import { messageOf } from '../../core/errors.ts';
import type { Resources } from '../../execution/jobs/context.ts';
import { channelBot } from '../../platform/config/bots.ts';
import { withSecrets } from '../../platform/config/channels.ts';
import type { ChannelConfig } from '../../platform/config/schema.ts';
import { ownSecretsToMask, secretEnvironment } from '../../platform/config/secrets.ts';
import { markDelivered, noticesBySeq, openStubs } from '../../platform/store/notices.ts';
import { readEntity, writeEntity } from '../../platform/store/state.ts';
import { Alarm } from '../../platform/system/alarm.ts';
import { digest } from '../../platform/system/files.ts';
import { maskFor } from '../../platform/system/secrets.ts';
import { type Channel, DeliveryError, type Destination, UNSTORED } from './channel.ts';
import { discord, ntfy, slack } from './kinds/chats.ts';
import { cokacdir } from './kinds/cokacdir.ts';
import { command, webhook } from './kinds/programs.ts';
import { telegram } from './kinds/telegram.ts';

const CHANNELS: Record<ChannelConfig['kind'], Channel> = { command, webhook, telegram, slack, discord, ntfy, cokacdir };

const MOST_PER_MESSAGE = 200;
const AFTER_OWN_ERROR_MS = 5_000;
const ALERT_AGAIN_MS = 60_000;
/** How long to stop sending after the service says that the address is permanently invalid. */
const DEAD_MS = 365 * 86_400_000;

export type SenderNeeds = Pick<Resources, 'bulletin' | 'clock' | 'database' | 'home' | 'settings'>;

interface ChannelState extends Postings {
  fault: string | null;
}

/** Sends notices to one channel. Each channel has its own sender, so one that is down delays no other. */
export class ChannelSender {
  private readonly alarm: Alarm;
  private readonly stopped = new AbortController();
  private readonly channel: Channel;
  private state: ChannelState = { ...noPostings(), fault: null };
  private readonly memory: Destination['memory'] = {};
  private isStateStored = true;
  private readonly alerts = { sentFor: 0, notBefore: 0 };
  private buttonsFault: string | null = null;

  /** `key` changes with the channel's settings, which resets its stored state. */
  constructor(
    private readonly resources: SenderNeeds,
    private readonly config: ChannelConfig,
    readonly name: string,
    private readonly key: string,
  ) {
    this.channel = CHANNELS[config.kind];
    this.alarm = new Alarm(resources.clock);
  }

  start(onPress: (press: Press) => Promise<string>): void {
    void this.deliverForever();
    void this.listen(onPress);
  }

  wake(): void {
    this.alarm.ring();
  }

  stop(): void {
    this.stopped.abort();
    this.alarm.ring();
  }

  faults(): string[] {
    const { fault, notBefore } = this.state;
    const outcome =
      notBefore - this.resources.clock.now() > DEAD_MS / 2
        ? 'it is off until it is changed, or `heeler doctor --notify` gets through'
        : 'heeler keeps trying';
    return [fault && `the channel ${this.name} fails (${fault}); ${outcome}`, this.buttonsFault].filter(
      (text) => typeof text === 'string',
    );
  }

  /** Sends a test message, and returns the error or null. Success re-enables a disabled channel. */
  async trial(): Promise<string | null> {
    try {
      await this.sendUnstored(
        'trial',
        { kind: 'done', state: 'acked', text: 'This channel works.' },
        this.resources.clock.now(),
      );
    } catch (error) {
      return this.describe(error);
    }
    await this.saveState({ ...this.state, failures: 0, notBefore: 0 }, null);
    this.wake();
    return null;
  }

  async alert({ since, why }: StoreOutage): Promise<void> {
    const { clock } = this.resources;
    if (this.alerts.sentFor === since || clock.now() < Math.max(this.alerts.notBefore, this.state.notBefore)) return;
    this.alerts.notBefore = clock.now() + ALERT_AGAIN_MS;
    const text = `heeler cannot store anything, so all work waits: ${this.describe(why)}\nIt goes on by itself when that is fixed.`;
    try {
      await this.sendUnstored('new', { kind: 'paused', state: 'pending', text }, since);
      this.alerts.sentFor = since;
    } catch {
      // It is tried again for as long as the outage lasts.
    }
  }

  private sendUnstored(
    occasion: Message['occasion'],
    content: Pick<NoticeView, 'kind' | 'state' | 'text'>,
    at: number,
  ): Promise<number> {
    const notice = { id: UNSTORED, task_id: null, repo: null, ...content, created_at: iso(at) };
    const id = digest(notice.created_at).slice(0, 32);
    return this.channel.send(this.destination(), { occasion, notices: [notice], total: 1, id });
  }

  private async deliverForever(): Promise<void> {
    const { database, settings } = this.resources;
    while (!this.stopped.signal.aborted) {
      try {
        // Otherwise the stored state would have a message sent again and again, until the database can be written.
        if (!this.isStateStored) await this.saveState(this.state, this.state.fault);
        // Another host may have sent on this channel meanwhile.
        this.state = (await readEntity<ChannelState>(database, 'channel', this.key)) ?? this.state;
        const { notBefore } = this.state;
        const open = notBefore > this.resources.clock.now() ? null : await openStubs(database);
        const now = this.resources.clock.now();
        const next = open
          ? nextPosting(this.state, open, this.audience, settings.current(null).notices, now)
          : { at: notBefore };
        if ('at' in next && open) await this.channel.revise?.(this.destination());
        if ('at' in next) await this.alarm.sleepUntil(next.at);
        else await this.deliver(next, now);
      } catch {
        // The database is locked or full. Nothing is marked as sent, so nothing is lost.
        await this.alarm.sleepUntil(this.resources.clock.now() + AFTER_OWN_ERROR_MS);
      }
    }
  }

  private get audience(): 'escalation' | 'ordinary' {
    return this.config.escalation ? 'escalation' : 'ordinary';
  }

  private async deliver({ occasion, notices: due }: Posting, now: number): Promise<void> {
    const { database, settings, bulletin, clock } = this.resources;
    await bulletin.untilViewsAreCurrent();
    const seqs = due.slice(0, MOST_PER_MESSAGE).map(({ seq }) => seq);
    const notices = (await noticesBySeq(database, seqs)).map(noticeView);
    const id = digest(
      JSON.stringify([this.key, occasion, seqs, this.state.sent, this.state.lastDigestAt, notices[0]?.created_at]),
    ).slice(0, 32);
    const message: Message = { occasion, notices, total: due.length, id };
    let count: number;
    try {
      count = await this.channel.send(this.destination(), message);
    } catch (error) {
      const advice = error instanceof DeliveryError ? error.advice : {};
      const delay = advice.isFinal ? DEAD_MS : advice.retryAfterMs;
      return this.saveState(afterFailure(this.state, clock.now(), delay), this.describe(error));
    }
    const sent = { occasion, notices: due.slice(0, count) };
    await this.saveState(afterSuccess(this.state, sent, this.audience, settings.current(null).notices, now), null);
    await markDelivered(database, bulletin, seqs.slice(0, count));
  }

  private async listen(onPress: (press: Press) => Promise<string>): Promise<void> {
    try {
      if (this.channel.listen) await this.channel.listen(this.destination(), onPress, this.stopped.signal);
    } catch (error) {
      this.buttonsFault = `the buttons of ${this.name} are off until the daemon restarts (${this.describe(error)}); they need a bot of their own`;
    }
  }

  /** Stores the result of a send, and delays the next one by the channel's rate limit. */
  private async saveState(postings: Postings, fault: string | null): Promise<void> {
    const { clock, database } = this.resources;
    const notBefore = Math.max(postings.notBefore, clock.now() + this.channel.paceMs(this.config));
    this.state = { ...postings, notBefore, fault };
    this.isStateStored = false;
    await writeEntity(database, 'channel', this.key, this.state);
    this.isStateStored = true;
  }

  private destination(): Destination {
    const { home, settings } = this.resources;
    const config = settings.current(null);
    const env = secretEnvironment(home, config.env_file);
    const bot = () => channelBot(config, env, this.config);
    return {
      ...withSecrets(home, config, this.config),
      cwd: home.root,
      env,
      bot,
      resources: this.resources,
      memory: this.memory,
    };
  }

  private describe(error: unknown): string {
    const { home, settings } = this.resources;
    return maskFor(ownSecretsToMask(home, settings.current(null)))(messageOf(error));
  }
}
