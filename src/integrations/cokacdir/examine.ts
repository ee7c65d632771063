import { BadInput, required } from '../../core/errors.ts';
import { type Bot, channelBot, teamBot } from '../../platform/config/bots.ts';
import type { AgentConfig, Config } from '../../platform/config/schema.ts';
import type { Environment } from '../../platform/system/home.ts';

const KEY_FORM = /^[0-9a-f]{16}$/;

/** The teams whose tasks cokacdir runs, each with its agent. */
export function botTeams({ teams, agents, agent: usual }: Config): Map<string, AgentConfig> {
  const pairs = Object.entries(teams).map(([name, team]) => [name, agents[team.agent ?? usual]] as const);
  return new Map(pairs.flatMap(([name, agent]) => (agent?.kind === 'cokacdir' ? [[name, agent]] : [])));
}

/** cokacdir accepts any key without an error, so its format is checked here. */
export function doubtAboutKey({ key }: Bot): string | null {
  if (KEY_FORM.test(key)) return null;
  return "is not 16 hex digits in lower case, so no bot may pick its work up. A key is the start of the SHA-256 of the bot's token, and not the token";
}

/** What `heeler doctor` says of a team's bot. `secrets` holds the keys. */
export function examineBot(config: Config, secrets: Environment, team: string): ['ok' | 'warn', string] {
  const teams = botTeams(config);
  const bot = teamBot(config, secrets, team, required(teams.get(team), `the agent of ${team}`));
  const doubt = doubtAboutKey(bot);
  if (doubt) return ['warn', `its key ${doubt}`];

  const isSame = (find: () => Bot): boolean => {
    try {
      const other = find();
      return other.key === bot.key && other.chat === bot.chat;
    } catch (error) {
      // The other bot's error is reported separately.
      if (error instanceof BadInput) return false;
      throw error;
    }
  };
  const same = [...teams].find(([name, agent]) => name !== team && isSame(() => teamBot(config, secrets, name, agent)));
  const wakesOrchestrator = config.notify.some(
    (channel) => channel.kind === 'cokacdir' && isSame(() => channelBot(config, secrets, channel)),
  );
  const other = same?.[0] ?? (wakesOrchestrator && 'the orchestrator');
  if (other) return ['warn', `it has the key and the chat of ${other}, so one bot would do the work of both`];
  return ['ok', `it has a key, and works in chat ${bot.chat}`];
}
