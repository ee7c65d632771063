import { cpSync, existsSync, rmSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { quote } from 'shell-quote';
import { Refusal } from '../../core/errors.ts';
import { readIfPresent } from '../../platform/system/files.ts';
import { type Environment, type Home, userHome } from '../../platform/system/home.ts';
import { cliFile } from '../../platform/system/installation.ts';
import type { Installation } from './service-manager.ts';

const ORIGINAL = join(dirname(cliFile), '../plugin');
/** Written at installation. It also tells heeler's own folder from one of the user's with the same name. */
const PATHS_FILE = 'scripts/installed.sh';

export function claudeFolder(env: Environment): string {
  return env.CLAUDE_CONFIG_DIR || join(userHome(env), '.claude');
}

/** Claude Code loads a plugin that lies among the skills, so no settings file has to be edited. */
function pluginFolder(env: Environment): string {
  return join(claudeFolder(env), 'skills/heeler');
}

export function isPluginInstalled(env: Environment): boolean {
  return existsSync(join(pluginFolder(env), PATHS_FILE));
}

/** The plugin is a copy, which an upgrade of heeler does not reach. */
export function isPluginOutdated(env: Environment): boolean {
  const differs = (file: string): boolean =>
    readIfPresent(join(pluginFolder(env), file)) !== readIfPresent(join(ORIGINAL, file));
  return isPluginInstalled(env) && ['hooks/hooks.json', 'scripts/heeler.sh'].some(differs);
}

function ownFolder(env: Environment): string {
  const folder = pluginFolder(env);
  if (existsSync(folder) && !existsSync(join(folder, PATHS_FILE)))
    throw new Refusal(`${folder} was not made by heeler, and is left as it is`);
  return folder;
}

export function installPlugin(home: Home, env: Environment): Installation {
  const folder = ownFolder(env);
  rmSync(folder, { recursive: true, force: true });
  cpSync(ORIGINAL, folder, { recursive: true });
  const paths = { node: process.execPath, cli: cliFile, default_home: home.root };
  writeFileSync(
    join(folder, PATHS_FILE),
    Object.entries(paths)
      .map(([name, path]) => `${name}=${quote([path])}\n`)
      .join(''),
  );
  const advice = 'To let an orchestrator act while you are away, allow mcp__plugin_heeler_heeler in its permissions.';
  return { file: folder, text: `Installed the plugin in ${folder}. New Claude Code sessions load it.\n${advice}` };
}

export function uninstallPlugin(env: Environment): Installation {
  const folder = ownFolder(env);
  if (!existsSync(folder)) return { file: folder, text: 'The plugin was not installed.' };
  rmSync(folder, { recursive: true });
  return { file: folder, text: `Removed ${folder}. Restart any open Claude Code sessions.` };
}
