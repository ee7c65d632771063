import type { AgentKind } from '../../platform/config/agent-kinds.ts';
import { acpAdapter } from './acp/adapter.ts';
import type { Adapter } from './adapter.ts';
import { claude } from './claude/adapter.ts';
import { codex } from './codex/adapter.ts';
import { cokacdir } from './cokacdir/adapter.ts';
import { command } from './command/adapter.ts';
import { gemini } from './gemini/adapter.ts';

const ADAPTERS = { claude, codex, gemini, cokacdir, command };

/** `words` is the agent's command, which tells the programs of kind `acp` apart. */
export function adapterFor(kind: AgentKind, words: string[]): Adapter {
  return kind === 'acp' ? acpAdapter(words) : ADAPTERS[kind];
}
