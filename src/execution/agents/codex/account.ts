import { join } from 'node:path';
import { parse } from 'smol-toml';
import type { Payer } from '../../../core/task/task.ts';
import { readIfPresent } from '../../../platform/system/files.ts';
import { type Environment, userHome } from '../../../platform/system/home.ts';

interface CodexConfig {
  model_provider?: string;
  model_providers?: Record<string, { env_key?: string; requires_openai_auth?: boolean }>;
}

export function codexHome(env: Environment): string {
  return env.CODEX_HOME || join(userHome(env), '.codex');
}

/** Null where Codex's files do not tell: a login kept in the keyring, or a provider that takes no key. */
export function payerOf(env: Environment): Payer | null {
  if (env.CODEX_API_KEY) return 'api_key';
  const home = codexHome(env);
  try {
    const { model_provider = 'openai', model_providers }: CodexConfig = parse(
      readIfPresent(join(home, 'config.toml')) ?? '',
    );
    const provider = model_providers?.[model_provider];
    if (provider?.env_key) return 'api_key';
    if (model_provider !== 'openai' && !provider?.requires_openai_auth) return null;
    const login = JSON.parse(readIfPresent(join(home, 'auth.json')) ?? '{}');
    if (login.auth_mode === 'chatgpt') return 'subscription';
    if (login.OPENAI_API_KEY) return 'api_key';
    return login.tokens ? 'subscription' : null;
  } catch {
    // Codex itself will say what is wrong with its files.
    return null;
  }
}
