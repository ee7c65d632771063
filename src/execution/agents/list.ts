import type { AgentKind } from '../../platform/config/agent-kinds.ts';
import type { Adapter } from './adapter.ts';
import { claude } from './claude/adapter.ts';
import { codex } from './codex/adapter.ts';
import { cokacdir } from './cokacdir/adapter.ts';
import { command } from './command/adapter.ts';
import { gemini } from './gemini/adapter.ts';

export const adapters = { claude, codex, gemini, cokacdir, command } satisfies Record<AgentKind, Adapter>;
