export const AGENT_KINDS = ['claude', 'codex', 'gemini', 'acp', 'cokacdir', 'command'] as const;
export type AgentKind = (typeof AGENT_KINDS)[number];

/** The kinds that exist as agents without an entry in the configuration. */
export const BUILT_IN_AGENTS: AgentKind[] = ['claude', 'codex', 'gemini'];

/** The agents of kind `acp` that need no entry either. `folder` is the name under which one keeps its login. */
export const ACP_AGENTS = new Map<string, { command: string[]; folder?: string }>([
  ['opencode', { command: ['opencode', 'acp', '--print-logs', '--log-level', 'ERROR'], folder: 'opencode' }],
  ['gemini-acp', { command: ['gemini', '--acp', '--skip-trust'] }],
  ['claude-acp', { command: ['claude-agent-acp'] }],
  ['codex-acp', { command: ['codex-acp'] }],
  ['auggie', { command: ['auggie', '--acp'], folder: 'augment' }],
  ['copilot', { command: ['copilot', '--acp', '--stdio'], folder: 'copilot' }],
  ['cursor', { command: ['cursor-agent', 'acp'], folder: 'cursor' }],
  ['devin', { command: ['devin', 'acp'], folder: 'devin' }],
  ['droid', { command: ['droid', 'exec', '--output-format', 'acp'], folder: 'factory' }],
  ['goose', { command: ['goose', 'acp'], folder: 'goose' }],
  ['grok', { command: ['grok', 'agent', 'stdio'], folder: 'grok' }],
  ['junie', { command: ['junie', '--acp=true'], folder: 'junie' }],
  ['kilo', { command: ['kilo', 'acp'], folder: 'kilo' }],
  ['kimi', { command: ['kimi', 'acp'], folder: 'kimi' }],
  ['kiro', { command: ['kiro-cli-chat', 'acp'], folder: 'kiro' }],
  ['pi', { command: ['pi-acp'], folder: 'pi' }],
  ['qoder', { command: ['qodercli', '--acp'], folder: 'qoder' }],
  ['qwen', { command: ['qwen', '--acp'], folder: 'qwen' }],
  ['trae', { command: ['traecli', 'acp', 'serve'], folder: 'trae' }],
  ['vibe', { command: ['vibe-acp'], folder: 'vibe' }],
]);

export function isBuiltIn(name: string): boolean {
  return BUILT_IN_AGENTS.some((kind) => kind === name) || ACP_AGENTS.has(name);
}
