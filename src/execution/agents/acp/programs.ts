import { existsSync } from 'node:fs';
import { basename, join } from 'node:path';
import { ACP_AGENTS } from '../../../platform/config/agent-kinds.ts';
import type { Permissions } from '../../../platform/config/schema.ts';
import { type Environment, userHome } from '../../../platform/system/home.ts';
import type { AgentFolder } from '../../sandbox/agent-folder.ts';
import type { Adapter } from '../adapter.ts';
import { claude } from '../claude/adapter.ts';
import { codex } from '../codex/adapter.ts';
import { gemini } from '../gemini/adapter.ts';

/** What heeler knows of one program beyond the protocol. */
export interface Traits extends Partial<Pick<Adapter, 'folders' | 'payer' | 'loginAdvice'>> {
  /** Defaults for its environment. */
  variables?(permissions: Permissions): Environment;
}

const sameLoginAs = ({ folders, payer, loginAdvice }: Adapter): Traits => ({ folders, payer, loginAdvice });

const TRAITS: Record<string, Traits> = {
  'claude-agent-acp': sameLoginAs(claude),
  'codex-acp': sameLoginAs(codex),
  // Otherwise it starts itself a second time, which takes 140 MB.
  gemini: { ...sameLoginAs(gemini), variables: () => ({ GEMINI_CLI_NO_RELAUNCH: 'true' }) },
  opencode: {
    variables: (permissions) => ({
      OPENCODE_DISABLE_AUTOUPDATE: '1',
      // By default it asks about no command.
      ...(permissions === 'workspace' && { OPENCODE_PERMISSION: '{"bash":"ask"}' }),
    }),
  },
};

/** The usual names of an agent's settings, hooks and plugins. */
const SETTINGS = [
  ...['config', 'settings', 'mcp', 'hooks'].flatMap((name) => [`${name}.json`, `${name}.yaml`]),
  ...['agent', 'command', 'extension', 'hook', 'plugin', 'rule', 'skill', 'tool'].flatMap((name) => [name, `${name}s`]),
];

/** A known program is recognised under any agent's name, and with any path or arguments. */
export function traitsOf([path = '']: string[]): Traits {
  const program = basename(path);
  const name = [...ACP_AGENTS.values()].find(({ command }) => command[0] === program)?.folder;
  return { ...(name && { folders: (env) => foldersNamed(name, env) }), ...TRAITS[program] };
}

/** Programs use either one folder in the user's home, or those of the XDG standard. */
function foldersNamed(name: string, env: Environment): AgentFolder[] {
  const home = userHome(env);
  const xdg = [
    env.XDG_CONFIG_HOME || join(home, '.config'),
    env.XDG_DATA_HOME || join(home, '.local/share'),
    env.XDG_STATE_HOME || join(home, '.local/state'),
    env.XDG_CACHE_HOME || join(home, '.cache'),
  ].map((base) => join(base, name));
  const dirs = [...[join(home, `.${name}`)].filter(existsSync), ...xdg];
  const settingsIfPresent = [...SETTINGS, 'bin', `${name}.json`, `${name}.jsonc`];
  return dirs.map((dir) => ({ dir, settings: [], settingsIfPresent }));
}
