import { type AgentKind, BUILT_IN_AGENTS, isBuiltIn } from '../../platform/config/agent-kinds.ts';
import type { AgentConfig, Config, Permissions } from '../../platform/config/schema.ts';
import { named } from '../../platform/config/validate.ts';
import type { Environment } from '../../platform/system/home.ts';
import { findProgram } from '../../platform/system/programs.ts';
import type { Adapter } from './adapter.ts';
import { adapters } from './list.ts';

export interface Agent {
  adapter: Adapter;
  settings: AgentConfig;
  permissions: Permissions;
  env: Environment;
  /** As it was configured, for messages. */
  program: string;
}

export function resolveAgent(config: Config, name: string, callerEnv: Environment): Agent {
  const settings = named(config.agents, name, 'agent');
  const adapter: Adapter = adapters[settings.kind as AgentKind];
  return {
    adapter,
    settings,
    permissions: settings.permissions ?? config.permissions,
    env: { ...callerEnv, ...settings.env },
    program: settings.command?.[0] ?? (adapter.program as string),
  };
}

/** Null if the program is not installed. A relative path is looked for in each of `bases`. */
export function agentCommand({ program, settings, env }: Agent, bases: string[]): string[] | null {
  const path = findProgram(program, env, bases);
  return path === null ? null : [path, ...(settings.command?.slice(1) ?? [])];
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
