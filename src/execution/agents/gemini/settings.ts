import { join } from 'node:path';
import type { Payer } from '../../../core/task/task.ts';
import { readIfPresent } from '../../../platform/system/files.ts';
import { type Environment, userHome } from '../../../platform/system/home.ts';
import { parseJson } from '../../../platform/system/text.ts';

interface Settings {
  policyPaths?: string[];
  security?: { auth?: { selectedType?: string } };
}

const SYSTEM_DIR = process.platform === 'darwin' ? '/Library/Application Support/GeminiCli' : '/etc/gemini-cli';
const STRING_OR_COMMENT = /("(?:\\.|[^"\\])*")|\/\/.*|\/\*[\s\S]*?\*\//g;
const PAID_BY_USE = ['GEMINI_API_KEY', 'GOOGLE_API_KEY', 'GOOGLE_GENAI_USE_VERTEXAI'];

export function userDir(env: Environment): string {
  return join(env.GEMINI_CLI_HOME || userHome(env), '.gemini');
}

function readSettings(file: string): Settings {
  return parseJson<Settings>((readIfPresent(file) ?? '').trim().replace(STRING_OR_COMMENT, '$1')) ?? {};
}

/** The way of signing in that the user has chosen wins over any key in the environment. */
export function payerOf(env: Environment): Payer | null {
  const chosen = readSettings(join(userDir(env), 'settings.json')).security?.auth?.selectedType;
  if (chosen) return chosen === 'oauth-personal' ? 'subscription' : 'api_key';
  if (env.GOOGLE_GENAI_USE_GCA === 'true') return 'subscription';
  return PAID_BY_USE.some((name) => env[name]) ? 'api_key' : null;
}

/** Where Gemini CLI would look for the user's own policies if it were given no `--policy`. */
export function ownPolicies(env: Environment, workspace: string): string[] {
  const paths = [
    env.GEMINI_CLI_SYSTEM_DEFAULTS_PATH || join(SYSTEM_DIR, 'system-defaults.json'),
    join(userDir(env), 'settings.json'),
    join(workspace, '.gemini/settings.json'),
    env.GEMINI_CLI_SYSTEM_SETTINGS_PATH || join(SYSTEM_DIR, 'settings.json'),
  ].flatMap((file) => readSettings(file).policyPaths ?? []);
  return paths.length > 0 ? paths : [join(userDir(env), 'policies')];
}
