import type { Finding } from '../../contract/views.ts';
import { checkMayWorkAlone, databaseUrlOf, hostNameOf } from '../../platform/config/database.ts';
import type { Config } from '../../platform/config/schema.ts';
import { secretEnvironment } from '../../platform/config/secrets.ts';
import { execute } from '../../platform/system/execute.ts';
import type { Environment, Home } from '../../platform/system/home.ts';
import { moveCommand } from '../../platform/system/installation.ts';

/** Asks the program that holds the database drivers, since the CLI has none. */
export async function examineDatabase(
  home: Home,
  config: Config,
  env: Environment,
  isDaemonUp: boolean,
): Promise<[Finding['status'], string]> {
  const variable = config.database_env;
  if (isDaemonUp && variable && !secretEnvironment(home, config.env_file)[variable])
    return ['warn', `${variable} is not set here, so only \`heeler status\` can tell whether the database answers`];
  const url = databaseUrlOf(home, config);
  if (url === null) checkMayWorkAlone(home);
  const [node = '', ...args] = moveCommand;
  const { exit, stdout, stderr } = await execute(node, [...args, 'examine'], { cwd: home.root, env, input: `${url}` });
  return exit === 0 ? ['ok', `${stdout}; this host is ${hostNameOf(config)}`] : ['fail', stderr];
}
