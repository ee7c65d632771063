import type { Payer } from '../../core/task/task.ts';
import { ACP_AGENTS, type AgentKind, BUILT_IN_AGENTS, isBuiltIn } from '../../platform/config/agent-kinds.ts';
import type { AgentConfig, Config, Permissions } from '../../platform/config/schema.ts';
import { named } from '../../platform/config/validate.ts';
import type { Environment } from '../../platform/system/home.ts';
import { findProgram } from '../../platform/system/programs.ts';
import type { Adapter } from './adapter.ts';
import { adapterFor } from './list.ts';

export interface Agent {
  adapter: Adapter;
  settings: AgentConfig;
  permissions: Permissions;
  env: Environment;
  /** As it was configured, for messages. */
  program: string;
  args: string[];
}

export function resolveAgent(config: Config, name: string, callerEnv: Environment): Agent {
  const settings = named(config.agents, name, 'agent');
  const kind = settings.kind as AgentKind;
  const command = settings.command ?? (kind === 'acp' ? ACP_AGENTS.get(name)?.command : undefined) ?? [];
  const adapter = adapterFor(kind, command);
  return {
    adapter,
    settings,
    permissions: settings.permissions ?? config.permissions,
    env: { ...callerEnv, ...settings.env },
    program: command[0] ?? (adapter.program as string),
    args: command.slice(1),
  };
}

/** Null for an agent whose spending heeler is never told. */
export function payerOf({ adapter, env }: Agent, project: string): Payer | null {
  return adapter.meters && (adapter.payer(env, project) ?? 'unknown');
}

/** These agents and, in turn, all that they may fall back to. */
export function withFallbacks(config: Config, names: (string | null | undefined)[]): string[] {
  const found = new Set(names.flatMap((name) => name ?? []));
  for (const name of found) {
    const fallback = config.agents[name]?.fallback;
    if (fallback !== undefined) found.add(fallback);
  }
  return [...found];
}

/** Null if the program is not installed. A relative path is looked for in each of `bases`. */
export function agentCommand({ program, args, env }: Agent, bases: string[]): string[] | null {
  const path = findProgram(program, env, bases);
  return path === null ? null : [path, ...args];
}

/** An installed built-in agent to suggest if the default one is missing. It is never used automatically. */
export function standIn(config: Config, env: Environment, bases: string[]): string | null {
  const isInstalled = (name: string): boolean => agentCommand(resolveAgent(config, name, env), bases) !== null;
  return isBuiltIn(config.agent) && !isInstalled(config.agent) ? (BUILT_IN_AGENTS.find(isInstalled) ?? null) : null;
}

/** Text to append to the message that this agent is not installed. */
export function standInAdvice(config: Config, name: string, env: Environment, bases: string[]): string {
  const other = name === config.agent && standIn(config, env, bases);
  return other ? `; ${other} is installed, and agent = "${other}" in heeler.toml would use it` : '';
}
