export const AGENT_KINDS = ['claude', 'codex', 'gemini', 'cokacdir', 'command'] as const;
export type AgentKind = (typeof AGENT_KINDS)[number];

/** The kinds that exist as agents without an entry in the configuration. */
export const BUILT_IN_AGENTS: AgentKind[] = ['claude', 'codex', 'gemini'];

export function isBuiltIn(name: string): boolean {
  return BUILT_IN_AGENTS.some((kind) => kind === name);
}
