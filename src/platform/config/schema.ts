import { availableParallelism } from 'node:os';
import * as z from 'zod/mini';
import { optional, prefault } from 'zod/mini';
import {
  count,
  dollars,
  duration,
  flag,
  integer,
  longerThanNothing,
  oneOf,
  table,
  text,
  textList,
} from '../../contract/values.ts';
import { FORGE_KINDS, USUAL_FORGE_RULES } from '../../core/forge/pull.ts';
import { AGENT_KINDS } from './agent-kinds.ts';

const permissions = oneOf(['workspace', 'shell', 'full']);
const workspace = oneOf(['worktree', 'shared']);
const insidePath = text.check(
  z.refine((path) => !/^[/~]|(^|\/)\.\.(\/|$)/.test(path), 'must be a path inside the repository'),
);
const chat = z.union([integer, text], 'must be a number, or a name such as "@channel"');
const paths = z.array(insidePath, 'must be a list, such as ["a", "b"]');

export const DATABASE_URL = {
  form: /^postgres(ql)?:\/\/\S*$/i,
  help: 'must be a URL such as postgres://user@server/heeler',
};
const databaseUrl = text.check(z.regex(DATABASE_URL.form, DATABASE_URL.help));
/** It becomes part of branch names. */
const hostName = text.check(
  z.regex(/^(?=.{1,63}$)[A-Za-z0-9][\w-]*(\.[\w-]+)*$/, 'must be a name of ASCII letters, digits, "-", "_" and "."'),
);

function tableOf<Entry extends z.ZodMiniType>(entry: Entry): z.ZodMiniRecord<z.ZodMiniString, Entry> {
  return z.record(z.string(), entry, 'must be a table');
}

const agent = table({
  kind: optional(oneOf(AGENT_KINDS)),
  command: optional(textList.check(z.minLength(1, 'must name a program'))),
  model: optional(text),
  permissions: optional(permissions),
  env: prefault(tableOf(z.string('must be text in quotes')), {}),
  concurrency: optional(count),
  fallback: optional(text),
  outside_budgets: optional(flag),
  chat_id: optional(chat),
  login: optional(text),
});

const team = table({
  agent: optional(text),
  instructions: optional(text),
  concurrency: optional(count),
  workspace: optional(workspace),
  dir: optional(text),
  checks: prefault(textList, []),
  key_env: optional(text),
  chat_id: optional(chat),
});

const check = table({
  name: optional(text),
  run: text,
  timeout: optional(duration),
  dir: optional(insidePath),
  paths: optional(paths.check(z.minLength(1, 'must hold a pattern'))),
});

const channel = table({
  kind: oneOf(['command', 'webhook', 'telegram', 'slack', 'discord', 'ntfy', 'cokacdir']),
  name: optional(text),
  escalation: prefault(flag, false),
  command: optional(textList.check(z.minLength(1, 'must name a program'))),
  url: optional(z.string('must be text in quotes')),
  url_env: optional(text),
  token: optional(z.string('must be text in quotes')),
  token_env: optional(text),
  secret: optional(z.string('must be text in quotes')),
  secret_env: optional(text),
  chat_id: optional(chat),
  team: optional(text),
  key_env: optional(text),
  prompt: optional(text),
  buttons: prefault(flag, true),
});

const remote = text.check(z.regex(/^[^-]/, 'must be the name of a remote'));

const forge = table({
  kind: optional(oneOf(FORGE_KINDS)),
  url: optional(
    text.check(
      z.refine(
        (url) => /^https?:\/\/[^\s@?#]+$/i.test(url) && URL.canParse(url),
        'must be an address such as "https://git.example.org", with no password in it',
      ),
    ),
  ),
  token_env: optional(
    text.check(
      z.regex(/^([A-Z_][A-Z0-9_]*|[A-Za-z_]\w{0,30})$/, 'must be the name of a variable that holds the token'),
    ),
  ),
  label: prefault(text.check(z.regex(/^[^,]*$/, 'must be one label')), 'heeler'),
  poll: prefault(
    duration.check(z.refine((ms) => ms >= 100 && ms <= 3_600_000, 'must be from 100ms to 1h')),
    `${USUAL_FORGE_RULES.poll / 1_000}s`,
  ),
  max_rounds: prefault(integer.check(z.minimum(0, 'must be 0 or more')), USUAL_FORGE_RULES.max_rounds),
  merge: prefault(flag, USUAL_FORGE_RULES.merge),
  trusted: prefault(
    z.array(text.check(z.regex(/^@?[\w.-]+(\[bot\])?$/, 'must be one login')), 'must be a list, such as ["a", "b"]'),
    [],
  ),
});

/** These belong to the user's whole fleet, so a repository cannot set them. */
const fleetKeys = {
  concurrency: prefault(count, 4),
  check_concurrency: prefault(count, Math.max(4, availableParallelism())),
  daily_budget_usd: optional(dollars),
  database: optional(databaseUrl),
  database_env: optional(text),
  host: optional(hostName),
  host_timeout: prefault(
    duration.check(z.refine((ms) => ms >= 3_000 && ms <= 10_800_000, 'must be from 3s to 3h')),
    '60s',
  ),
  push_every: prefault(longerThanNothing, '1m'),
  env_file: optional(text),
  notify: prefault(z.array(channel, 'must be written as [[notify]] tables'), []),
  notices: prefault(
    table({
      remind_after: prefault(longerThanNothing, '5m'),
      max_reminders: prefault(
        z.int('must be a whole number').check(z.minimum(0, 'must be 0 or more'), z.maximum(100, 'must be 100 or less')),
        3,
      ),
      digest_every: prefault(longerThanNothing, '6h'),
    }),
    {},
  ),
  files: optional(table({ dir: optional(text), language: prefault(oneOf(['en', 'ko']), 'en') })),
  orchestrator: optional(table({ dir: text })),
  retention: prefault(duration, '30d'),
  pool_mb: prefault(integer.check(z.minimum(0, 'must be 0 or more')), 10_240),
  min_free_mb: prefault(integer.check(z.minimum(0, 'must be 0 or more')), 256),
};
export const FLEET_KEYS = Object.keys(fleetKeys);

export const configSchema = table({
  ...fleetKeys,
  agent: prefault(text, 'claude'),
  permissions: prefault(permissions, 'workspace'),
  workspace: prefault(workspace, 'worktree'),
  confine: prefault(flag, true),
  writable: prefault(textList, []),
  setup: optional(z.string('must be one command in quotes')),
  setup_timeout: prefault(duration, '30m'),
  copy: prefault(paths, []),
  timeout: prefault(longerThanNothing, '4h'),
  budget_usd: optional(dollars),
  agents: prefault(tableOf(agent), {}),
  teams: prefault(tableOf(team), {}),
  watchdog: prefault(
    table({
      grace: prefault(duration, '10m'),
      stall_after: optional(duration),
      tool_timeout: prefault(duration, '45m'),
      max_deaths: prefault(count, 3),
      max_recoveries: prefault(count, 3),
      backoff: prefault(duration, '10s'),
    }),
    {},
  ),
  gate: prefault(
    table({
      max_failures: prefault(count, 3),
      check_timeout: prefault(duration, '20m'),
      protect: prefault(paths, []),
      tests: prefault(paths, []),
      proof: prefault(oneOf(['report', 'require']), 'report'),
      not_secret: prefault(textList, []),
      reviewer: optional(text),
      checks: prefault(z.array(check, 'must be written as [[gate.checks]] tables'), []),
    }),
    {},
  ),
  merge: prefault(
    table({
      via: prefault(oneOf(['local', 'pr']), 'local'),
      remote: prefault(remote, 'origin'),
      upstream: optional(remote),
      style: prefault(oneOf(['squash', 'merge']), 'squash'),
      hooks: prefault(flag, true),
      sign: prefault(flag, false),
      signoff: prefault(flag, false),
      max_conflicts: prefault(count, 5),
    }),
    {},
  ),
  forge: optional(forge),
  report: prefault(table({ template: optional(text) }), {}),
});

export type Config = z.output<typeof configSchema>;

/** What may be spent in one local day, beyond subscriptions. */
export function dailyBudgetOf({ daily_budget_usd = 50 }: Config): number {
  return daily_budget_usd;
}

export type CheckConfig = z.output<typeof check>;
export type AgentConfig = z.output<typeof agent>;
export type ChannelConfig = z.output<typeof channel>;

export type Permissions = z.output<typeof permissions>;
