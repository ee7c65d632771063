import type { Message } from '../../app/compose.ts';
import type { Press } from '../../app/operations/buttons.ts';
import type { Resources } from '../../execution/jobs/context.ts';
import type { Bot } from '../../platform/config/bots.ts';
import type { ChannelConfig } from '../../platform/config/schema.ts';
import type { Environment } from '../../platform/system/home.ts';

export interface Destination extends ChannelConfig {
  /** The directory and environment for a command. */
  cwd: string;
  env: Environment;
  /** For a cokacdir channel. */
  bot(): Bot;
  resources: Pick<Resources, 'database' | 'home' | 'settings'>;
  /** State that is kept between messages. */
  memory: { newChatId?: number };
}

/** One way of reaching a person or a program. */
export interface Channel {
  /** The least time between two messages. It is also the window in which notices are gathered into one. */
  paceMs(channel: ChannelConfig): number;
  /** Returns how many of the notices fitted in the message. */
  send(to: Destination, message: Message): Promise<number>;
  /** Takes notices that have closed out of a message that is still on its way. */
  revise?(to: Destination): Promise<void>;
  /** Receives button presses until `stop` fires. `onPress` returns what to tell the person. */
  listen?(to: Destination, onPress: (press: Press) => Promise<string>, stop: AbortSignal): Promise<void>;
}

/** The id of a notice that is in no inbox, and so cannot be acted on. */
export const UNSTORED = 'n-0';

export class DeliveryError extends Error {
  constructor(
    message: string,
    readonly advice: { retryAfterMs?: number; isFinal?: boolean; reply?: string } = {},
  ) {
    super(message);
  }
}
