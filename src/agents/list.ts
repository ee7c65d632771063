import type { Adapter } from './adapter.ts';
import { claude } from './claude/adapter.ts';
import { codex } from './codex/adapter.ts';
import { cokacdir } from './cokacdir/adapter.ts';
import { command } from './command/adapter.ts';
import { gemini } from './gemini/adapter.ts';

export const adapters = { claude, codex, gemini, cokacdir, command } satisfies Record<string, Adapter>;

export type AgentKind = keyof typeof adapters;
export const AGENT_KINDS = Object.keys(adapters) as AgentKind[];

/** The kinds that exist as agents without an entry in the configuration. */
export const BUILT_IN_AGENTS = AGENT_KINDS.filter(
  (kind) => adapters[kind].program !== null && !adapters[kind].scheduled,
);

export function isBuiltIn(name: string): boolean {
  return BUILT_IN_AGENTS.some((kind) => kind === name);
}
