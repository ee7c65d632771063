import { resolve } from 'node:path';
import { parse as parseEnvFile } from 'dotenv';
import { BadInput } from '../core/errors.ts';
import { type Environment, expandTilde, type Home } from '../system/home.ts';
import { readTextFile } from '../system/text.ts';
import { keyVariables } from './bots.ts';
import type { ChannelConfig, Config } from './schema.ts';

const SECRET_KEYS = ['url', 'token', 'secret'] as const;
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
    filled[key] = channelEnvironment(home, env_file)[name] || undefined;
    if (filled[key] === undefined)
      throw new BadInput(`${name} is set neither in ${env_file ?? 'an env_file'} nor where the daemon was started`);
    checkForm(key, filled[key], name);
  }
  return filled;
}

/** An `env_file` that cannot be read holds nothing, so it stops only the channels that need it, and they say so. */
export function channelEnvironment(home: Home, envFile: string | undefined): Environment {
  try {
    return { ...process.env, ...(envFile && parseEnvFile(readTextFile(resolve(home.root, expandTilde(envFile))))) };
  } catch {
    return process.env;
  }
}

interface Secrets {
  names: string[];
  values: string[];
}

export function channelSecrets(home: Home, { env_file }: Config, channels: ChannelConfig[]): Secrets {
  const names = channels.flatMap((channel) => SECRET_KEYS.flatMap((key) => channel[`${key}_env`] ?? []));
  const env = names.length > 0 ? channelEnvironment(home, env_file) : {};
  const written = channels.flatMap((channel) => SECRET_KEYS.map((key) => channel[key]));
  return { names, values: [...written, ...names.map((name) => env[name])].flatMap((value) => value || []) };
}

/** The variables and the values that no task may be given, and that nothing may show. The fleet's settings come first. */
export function ownSecrets(home: Home, configs: [Config, ...Config[]], callerEnv: Environment = {}): Secrets {
  const [fleet] = configs;
  const { names, values } = channelSecrets(home, fleet, fleet.notify);
  const hasBots = configs.some(({ agents, notify }) =>
    [...Object.values(agents), ...notify].some(({ kind }) => kind === 'cokacdir'),
  );
  const env = hasBots || fleet.database_env ? channelEnvironment(home, fleet.env_file) : {};
  const keys = configs.flatMap((config) => keyVariables(config, { ...callerEnv, ...env }));
  if (fleet.database_env) keys.push(fleet.database_env);
  if (fleet.database) values.push(fleet.database);
  // The driver falls back on this one. A caller's other value for it is the task's own.
  if ((fleet.database || fleet.database_env) && callerEnv.PGPASSWORD === process.env.PGPASSWORD)
    names.push('PGPASSWORD');
  return { names: [...names, ...keys], values: [...values, ...keys.flatMap((name) => env[name] || [])] };
}

/** Those values for `maskFor`. A service's refusal may quote an address by its path alone. */
export function channelSecretsToMask(home: Home, config: Config): Environment {
  const { values } = ownSecrets(home, [config]);
  const paths = values.flatMap((value) => /^https?:\/\/[^/]+(\/[^?]{12,})/i.exec(value)?.[1] ?? []);
  return Object.fromEntries([...values, ...paths].map((value, index) => [`SECRET_${index}`, value]));
}
