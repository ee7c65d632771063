import { BadInput } from '../../core/errors.ts';
import type { Environment } from '../system/home.ts';
import type { AgentConfig, ChannelConfig, Config } from './schema.ts';
import { configuredTeam, stemOf } from './teams.ts';

const KEY_PREFIX = 'COKACDIR_KEY_';
/** Whom a cokacdir channel wakes, unless it names a team. */
const ORCHESTRATOR = 'anu-direct';

/** One of cokacdir's bots, in one chat. */
export interface Bot {
  key: string;
  chat: string;
}

/** `dev1-team` gives COKACDIR_KEY_DEV1, and `anu-direct` gives COKACDIR_KEY_ANU. */
function keyVariable(config: Config, team: string): string {
  const stem = stemOf(team).replace(/\W/g, '_');
  return config.teams[configuredTeam(config, team) ?? team]?.key_env ?? `${KEY_PREFIX}${stem.toUpperCase()}`;
}

/** The agent gives the chat of the teams that name none. */
export function teamBot(config: Config, env: Environment, team: string | null, agent: AgentConfig): Bot {
  if (team === null) throw new BadInput("cokacdir runs a task on its team's bot, and this task has no team");
  return botOf(config, env, team, keyVariable(config, team), config.teams[team]?.chat_id ?? agent.chat_id);
}

export function channelBot(config: Config, env: Environment, channel: ChannelConfig): Bot {
  const { team = ORCHESTRATOR, key_env = keyVariable(config, team), chat_id } = channel;
  return botOf(config, env, team, key_env, chat_id);
}

/** Whether the team is one that a cokacdir channel wakes. */
export function isOrchestratorTeam({ notify }: Config, name: string): boolean {
  return notify.some(({ kind, team = ORCHESTRATOR }) => kind === 'cokacdir' && stemOf(team) === stemOf(name));
}

function botOf(config: Config, env: Environment, team: string, variable: string, chatId?: number | string): Bot {
  const key = env[variable]?.trim();
  if (!key) {
    const file = config.env_file ?? 'an env_file';
    throw new BadInput(`${team} has no key: ${variable} is set neither in ${file} nor where the daemon was started`);
  }
  const chat = String(chatId);
  if (!/^-?\d+$/.test(chat)) throw new BadInput(`${team} has no chat: set chat_id to its number`);
  return { key, chat };
}

/** The variables that hold, or may hold, a bot's key. */
export function keyVariables({ teams, notify }: Config, env: Environment): string[] {
  return [
    ...[...Object.values(teams), ...notify].flatMap(({ key_env }) => key_env ?? []),
    ...Object.keys(env).filter((name) => name.startsWith(KEY_PREFIX)),
  ];
}
