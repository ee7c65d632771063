import { resolve } from 'node:path';
import { parse as parseEnvFile } from 'dotenv';
import { BadInput } from '../../core/errors.ts';
import { type Environment, expandTilde, type Home } from '../system/home.ts';
import { asSecretVariables } from '../system/secrets.ts';
import { readTextFile } from '../system/text.ts';
import { keyVariables } from './bots.ts';
import type { ChannelConfig, Config } from './schema.ts';

export const SECRET_KEYS = ['url', 'token', 'secret'] as const;

/** An `env_file` that cannot be read holds nothing, so it stops only the channels that need it, and they say so. */
export function secretEnvironment(home: Home, envFile: string | undefined): Environment {
  try {
    return { ...process.env, ...(envFile && parseEnvFile(readTextFile(resolve(home.root, expandTilde(envFile))))) };
  } catch {
    return process.env;
  }
}

export function requiredSecret(home: Home, envFile: string | undefined, name: string): string {
  const value = secretEnvironment(home, envFile)[name];
  if (!value)
    throw new BadInput(`${name} is set neither in ${envFile ?? 'an env_file'} nor where the daemon was started`);
  return value;
}

interface Secrets {
  names: string[];
  values: string[];
}

export function channelSecrets(home: Home, { env_file }: Config, channels: ChannelConfig[]): Secrets {
  const names = channels.flatMap((channel) => SECRET_KEYS.flatMap((key) => channel[`${key}_env`] ?? []));
  const env = names.length > 0 ? secretEnvironment(home, env_file) : {};
  const written = channels.flatMap((channel) => SECRET_KEYS.map((key) => channel[key]));
  return { names, values: [...written, ...names.map((name) => env[name])].flatMap((value) => value || []) };
}

/** Those that may hold a forge's token. Without `token_env`, they are the ones that `gh` reads. */
export function forgeVariables(tokenEnv: string | undefined): string[] {
  return tokenEnv ? [tokenEnv] : ['GH_TOKEN', 'GITHUB_TOKEN', 'GH_ENTERPRISE_TOKEN', 'GITHUB_ENTERPRISE_TOKEN'];
}

/** The variables and the values that no task may be given, and that nothing may show. The fleet's settings come first. */
export function ownSecrets(home: Home, configs: [Config, ...Config[]], callerEnv: Environment = {}): Secrets {
  const [fleet] = configs;
  const { names, values } = channelSecrets(home, fleet, fleet.notify);
  const hasBots = configs.some(({ agents, notify }) =>
    [...Object.values(agents), ...notify].some(({ kind }) => kind === 'cokacdir'),
  );
  const tokens = configs.flatMap(({ forge }) => (forge ? forgeVariables(forge.token_env) : []));
  const env = hasBots || fleet.database_env || tokens.length > 0 ? secretEnvironment(home, fleet.env_file) : {};
  const keys = configs.flatMap((config) => keyVariables(config, { ...callerEnv, ...env }));
  keys.push(...tokens);
  if (fleet.database_env) keys.push(fleet.database_env);
  if (fleet.database) values.push(fleet.database);
  // The driver falls back on this one. A caller's other value for it is the task's own.
  if ((fleet.database || fleet.database_env) && callerEnv.PGPASSWORD === process.env.PGPASSWORD)
    names.push('PGPASSWORD');
  return { names: [...names, ...keys], values: [...values, ...keys.flatMap((name) => env[name] || [])] };
}

/** Those values for `maskFor`. A service's refusal may quote an address by its path alone. */
export function ownSecretsToMask(home: Home, config: Config): Environment {
  const { values } = ownSecrets(home, [config]);
  const paths = values.flatMap((value) => /^https?:\/\/[^/]+(\/[^?]{12,})/i.exec(value)?.[1] ?? []);
  return asSecretVariables([...values, ...paths]);
}
