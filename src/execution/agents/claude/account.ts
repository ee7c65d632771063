import { existsSync, statSync } from 'node:fs';
import { join } from 'node:path';
import type { Payer } from '../../../core/task/task.ts';
import type { Signal } from '../../../core/watchdog/signal.ts';
import { type Environment, userHome } from '../../../platform/system/home.ts';
import { readSettings } from '../settings-file.ts';
import type { ClaudeEvent } from './stream.ts';

interface Settings {
  env?: Environment;
  apiKeyHelper?: string;
}

/** What `.claude.json` says of the login, whose secret may be in the Keychain. */
interface Profile {
  env?: Environment;
  primaryApiKey?: string;
  oauthAccount?: { billingType?: string; seatTier?: string };
}

const MANAGED_DIR = process.platform === 'darwin' ? '/Library/Application Support/ClaudeCode' : '/etc/claude-code';
const KEYS = ['ANTHROPIC_API_KEY', 'ANTHROPIC_AUTH_TOKEN', 'CLAUDE_CODE_API_KEY_FILE_DESCRIPTOR'];
const CLOUDS = ['BEDROCK', 'VERTEX', 'FOUNDRY', 'ANTHROPIC_AWS', 'MANTLE', 'GATEWAY'];

export function claudeDir(env: Environment): string {
  return env.CLAUDE_CONFIG_DIR || join(userHome(env), '.claude');
}

let lastProfile: { stamp: string; profile: Profile } | undefined;

/** The file may have megabytes, and a plan asks once for each of its tasks. */
function profileOf(callerEnv: Environment): Profile {
  const file = join(callerEnv.CLAUDE_CONFIG_DIR || userHome(callerEnv), '.claude.json');
  const stamp = `${file} ${existsSync(file) && statSync(file).ctimeMs}`;
  if (lastProfile?.stamp !== stamp) {
    const { env, primaryApiKey, oauthAccount } = readSettings<Profile>(file);
    lastProfile = { stamp, profile: { env, primaryApiKey, oauthAccount } };
  }
  return lastProfile.profile;
}

/** Any key wins over a subscription, and the `env` of a settings file wins over the environment. */
export function payerOf(callerEnv: Environment, project?: string): Payer | null {
  const dir = claudeDir(callerEnv);
  const settings = [
    join(dir, 'settings.json'),
    ...(project ? ['settings.json', 'settings.local.json'].map((name) => join(project, '.claude', name)) : []),
    join(MANAGED_DIR, 'managed-settings.json'),
  ].map((file) => readSettings<Settings>(file));
  const profile = profileOf(callerEnv);
  const env: Environment = Object.assign({}, callerEnv, profile.env, ...settings.map((file) => file.env));

  const hasKey = KEYS.some((name) => env[name]) || settings.some((file) => file.apiKeyHelper) || profile.primaryApiKey;
  const usesCloud = CLOUDS.some((name) => /^(1|true|yes|on)$/i.test(env[`CLAUDE_CODE_USE_${name}`] ?? ''));
  if (hasKey || usesCloud) return 'api_key';
  if (env.CLAUDE_CODE_OAUTH_TOKEN) return 'subscription';
  const { billingType, seatTier } = profile.oauthAccount ?? {};
  if (seatTier?.includes('usage_based')) return 'api_key';
  const login = readSettings<{ claudeAiOauth?: object }>(join(dir, '.credentials.json'));
  if (login.claudeAiOauth || billingType?.includes('subscription')) return 'subscription';
  return profile.oauthAccount ? 'unknown' : null;
}

/** What an event shows of who pays. It corrects `payerOf`, which cannot see every source of settings. */
export function billingIn({ apiKeySource = 'none', modelUsage = {}, rate_limit_info: limit }: ClaudeEvent): Signal[] {
  if (limit?.isUsingOverage)
    return [{ type: 'billed', payer: 'extra_usage', until: limit.resetsAt && limit.resetsAt * 1000 }];
  const usesCloud = Object.values(modelUsage).some(({ provider = 'firstParty' }) => provider !== 'firstParty');
  return apiKeySource !== 'none' || usesCloud ? [{ type: 'billed', payer: 'api_key' }] : [];
}
