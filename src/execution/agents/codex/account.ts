import { join } from 'node:path';
import { parse as parseEnv } from 'dotenv';
import { parse } from 'smol-toml';
import type { Payer } from '../../../core/task/task.ts';
import { readIfPresent } from '../../../platform/system/files.ts';
import { type Environment, userHome } from '../../../platform/system/home.ts';

interface CodexConfig {
  model_provider?: string;
  model_providers?: Record<string, { env_key?: string; requires_openai_auth?: boolean }>;
  cli_auth_credentials_store?: string;
}

interface Login {
  /** Null where Codex's files do not tell: a login kept in the keyring, or a provider that takes no key. */
  payer: Payer | null;
  /** What to do, if they show that it is not logged in. */
  advice?: string;
}

export function codexHome(env: Environment): string {
  return env.CODEX_HOME || join(userHome(env), '.codex');
}

export function loginOf(env: Environment): Login {
  try {
    return readLogin(env, (name) => readIfPresent(join(codexHome(env), name)) ?? '');
  } catch {
    // Codex itself will say what is wrong with its files.
    return { payer: null };
  }
}

function readLogin(env: Environment, read: (name: string) => string): Login {
  const config: CodexConfig = parse(read('config.toml'));
  const { model_provider = 'openai', cli_auth_credentials_store: store = 'file' } = config;
  const { env_key: key, requires_openai_auth } = config.model_providers?.[model_provider] ?? {};
  if (key) return { payer: 'api_key', advice: env[key] || parseEnv(read('.env'))[key] ? undefined : `set ${key}` };
  if (env.CODEX_API_KEY) return { payer: 'api_key' };
  if (model_provider !== 'openai' && !requires_openai_auth) return { payer: null };
  const login = JSON.parse(read('auth.json') || '{}');
  if (login.auth_mode === 'chatgpt') return { payer: 'subscription' };
  if (login.OPENAI_API_KEY) return { payer: 'api_key' };
  if (login.tokens) return { payer: 'subscription' };
  const mayBeElsewhere = store !== 'file' || login.auth_mode || env.CODEX_ACCESS_TOKEN;
  return { payer: null, advice: mayBeElsewhere ? undefined : 'run `codex login`, or set CODEX_API_KEY' };
}
