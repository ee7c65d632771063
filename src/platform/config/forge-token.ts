import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { BadInput } from '../../core/errors.ts';
import type { ForgePlace } from '../../core/forge/pull.ts';
import { execute } from '../system/execute.ts';
import { readIfPresent } from '../system/files.ts';
import { type Environment, type Home, PRIVATE_DIRECTORY, userHome } from '../system/home.ts';
import type { Config } from './schema.ts';
import { forgeVariables, requiredSecret, secretEnvironment } from './secrets.ts';

const GH_TIMEOUT_MS = 15_000;

export async function forgeToken(home: Home, { env_file }: Config, { url, tokenEnv }: ForgePlace): Promise<string> {
  const token = tokenEnv ? requiredSecret(home, env_file, tokenEnv).trim() : await tokenOfGh(home, env_file, url);
  if (!/^[!-~]+$/.test(token)) throw new BadInput(`${tokenEnv ?? 'gh'} holds no token, but text of several words`);
  return token;
}

async function tokenOfGh(home: Home, envFile: string | undefined, url: string): Promise<string> {
  const { host } = new URL(url);
  const env = secretEnvironment(home, envFile);
  const asked = await execute('gh', ['auth', 'token', '--hostname', host], { cwd: '/', env, timeout: GH_TIMEOUT_MS })
    .then(({ exit, stdout }) => exit === 0 && stdout.toString().trim())
    .catch(() => host === 'github.com' && (env.GH_TOKEN || env.GITHUB_TOKEN)?.trim());
  if (!asked) throw new BadInput(`gh has no login for ${host}; run \`gh auth login\`, or set token_env under [forge]`);
  return asked;
}

/** For a task of a repository with a forge, in whichever directory the command ran that gave it this environment. */
export function withoutForgeToken(env: Environment, tokenEnv: string | undefined): Environment {
  const names = forgeVariables(tokenEnv);
  const values = names.flatMap((name) => env[name] || []);
  return Object.fromEntries(
    Object.entries(env).filter(([name, value = '']) => !names.includes(name) && !values.includes(value)),
  );
}

/** Where `gh` keeps its login. */
export function ghFolders(env: Environment): string[] {
  const configHomes = [env.XDG_CONFIG_HOME, join(userHome(env), '.config')];
  return [env.GH_CONFIG_DIR, ...configHomes.map((dir) => dir && join(dir, 'gh'))].flatMap((dir) => dir || []);
}

/** Points `gh` at a login that is none. With no login at all, it would ask the system's keyring. */
export function withoutGhLogin(home: Home, env: Environment, url = 'https://github.com'): Environment {
  const { host } = new URL(url);
  const dir = join(home.root, 'gh', host.replace(/\W/g, '-'));
  const hosts = [...new Set(['github.com', host])].map((name) => `"${name}":\n  oauth_token: withheld-by-heeler\n`);
  mkdirSync(dir, PRIVATE_DIRECTORY);
  for (const [file, text] of Object.entries({ 'config.yml': 'version: "1"\n', 'hosts.yml': hosts.join('') }))
    if (readIfPresent(join(dir, file)) !== text) writeFileSync(join(dir, file), text);
  return { ...env, GH_CONFIG_DIR: dir };
}
