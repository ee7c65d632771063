import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { parse as parseEnv } from 'dotenv';
import type { Payer } from '../../../core/task/task.ts';
import { readIfPresent } from '../../../platform/system/files.ts';
import { type Environment, userHome } from '../../../platform/system/home.ts';
import { readSettings } from '../settings-file.ts';

interface Settings {
  policyPaths?: string[];
  security?: { auth?: { selectedType?: string } };
}

const SYSTEM_DIR = process.platform === 'darwin' ? '/Library/Application Support/GeminiCli' : '/etc/gemini-cli';
const PAID_BY_USE = ['GEMINI_API_KEY', 'GOOGLE_API_KEY', 'GOOGLE_GENAI_USE_VERTEXAI'];
const OTHER_GOOGLE_LOGINS = [
  'GOOGLE_APPLICATION_CREDENTIALS',
  'GOOGLE_CLOUD_ACCESS_TOKEN',
  'GEMINI_FORCE_ENCRYPTED_FILE_STORAGE',
];

export function userDir(env: Environment): string {
  return join(env.GEMINI_CLI_HOME || userHome(env), '.gemini');
}

/** From the weakest to the strongest. */
function settingsOf(env: Environment, project: string | undefined): Settings[] {
  return [
    env.GEMINI_CLI_SYSTEM_DEFAULTS_PATH || join(SYSTEM_DIR, 'system-defaults.json'),
    join(userDir(env), 'settings.json'),
    ...(project ? [join(project, '.gemini/settings.json')] : []),
    env.GEMINI_CLI_SYSTEM_SETTINGS_PATH || join(SYSTEM_DIR, 'settings.json'),
  ].map((file) => readSettings<Settings>(file));
}

function chosenLogin(env: Environment, project: string | undefined): string | undefined {
  return settingsOf(env, project)
    .flatMap(({ security }) => security?.auth?.selectedType ?? [])
    .at(-1);
}

/** The way of signing in that the user has chosen wins over any key in the environment. */
export function payerOf(env: Environment, project?: string): Payer | null {
  const chosen = chosenLogin(env, project);
  if (chosen) return chosen === 'oauth-personal' ? 'subscription' : 'api_key';
  if (env.GOOGLE_GENAI_USE_GCA === 'true') return 'subscription';
  return PAID_BY_USE.some((name) => env[name]) ? 'api_key' : null;
}

export function loginAdvice(callerEnv: Environment, project: string): string | null {
  const dir = userDir(callerEnv);
  const files = [join(project, '.gemini'), project, dir, userHome(callerEnv)].map((folder) => join(folder, '.env'));
  const env = { ...parseEnv(readIfPresent(files.find(existsSync) ?? '') ?? ''), ...callerEnv };
  const payer = payerOf(env, project);
  const hasGoogleLogin = existsSync(join(dir, 'oauth_creds.json')) || OTHER_GOOGLE_LOGINS.some((name) => env[name]);
  const lacksKey = chosenLogin(env, project) === 'gemini-api-key' && !env.GEMINI_API_KEY;
  if (lacksKey) return 'set GEMINI_API_KEY, unless Gemini CLI has stored your key in the keychain';
  const isLoggedIn = payer === 'subscription' ? hasGoogleLogin : payer !== null;
  return isLoggedIn ? null : 'run `gemini` once and sign in, or set GEMINI_API_KEY';
}

/** Where Gemini CLI would look for the user's own policies if it were given no `--policy`. */
export function ownPolicies(env: Environment, workspace: string): string[] {
  const paths = settingsOf(env, workspace).flatMap(({ policyPaths }) => policyPaths ?? []);
  return paths.length > 0 ? paths : [join(userDir(env), 'policies')];
}
