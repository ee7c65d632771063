import { BadInput } from '../../core/errors.ts';
import type { Home } from '../system/home.ts';
import type { ChannelConfig, Config } from './schema.ts';
import { requiredSecret, SECRET_KEYS } from './secrets.ts';
import { checkWakePrompt } from './wake-prompt.ts';

type SecretKey = (typeof SECRET_KEYS)[number];

const REQUIRED: Record<ChannelConfig['kind'], (SecretKey | 'command' | 'chat_id')[]> = {
  command: ['command'],
  webhook: ['url'],
  telegram: ['token', 'chat_id'],
  slack: ['url'],
  discord: ['url'],
  ntfy: ['url'],
  cokacdir: ['chat_id'],
};

/** What a value must look like, wherever it came from. */
const FORMS: Record<SecretKey, [RegExp, string]> = {
  url: [/^https?:\/\/[^\s/]\S*$/i, 'an address that starts with http:// or https://'],
  token: [/^[\x21-\x7e]+$/, 'one word of ASCII'],
  secret: [/^whsec_[A-Za-z0-9+/]{32,}={0,2}$/, '"whsec_" and at least 24 bytes in base64'],
};

export function checkChannel(channel: ChannelConfig, index: number): void {
  const where = `notify[${index + 1}]`;
  for (const key of REQUIRED[channel.kind]) {
    const fromEnvironment = key !== 'command' && key !== 'chat_id' && channel[`${key}_env`];
    if (channel[key] === undefined && !fromEnvironment) throw new BadInput(`${where}.${key} is missing`);
  }
  for (const key of SECRET_KEYS) checkForm(key, channel[key], `${where}.${key}`);
  if (channel.kind === 'cokacdir' && !/^-?\d+$/.test(String(channel.chat_id)))
    throw new BadInput(`${where}.chat_id must be a number`);
  if (channel.prompt !== undefined && channel.kind !== 'cokacdir')
    throw new BadInput(`${where}.prompt is only for a cokacdir channel`);
  if (channel.prompt !== undefined) checkWakePrompt(channel.prompt, `${where}.prompt`);
  if (channel.kind === 'ntfy' && channel.url && !/\/\/[^/]+\/[^/]/.test(channel.url))
    throw new BadInput(`${where}.url must end in a topic`);
}

function checkForm(key: SecretKey, value: string | undefined, what: string): void {
  const [form, help] = FORMS[key];
  if (value !== undefined && !form.test(value)) throw new BadInput(`${what} must be ${help}`);
}

/** The channel with the values of its variables filled in. `env_file` comes before the daemon's own environment. */
export function withSecrets(home: Home, { env_file }: Config, channel: ChannelConfig): ChannelConfig {
  const filled = { ...channel };
  for (const key of SECRET_KEYS) {
    const name = channel[`${key}_env`];
    if (name === undefined) continue;
    filled[key] = requiredSecret(home, env_file, name);
    checkForm(key, filled[key], name);
  }
  return filled;
}
