import { parse } from 'shell-quote';
import type { ToolCall } from '../../../core/watchdog/signal.ts';
import { shellCall, toolCall } from '../tool-call.ts';

/** One step of a turn, as `codex exec --json` prints it. */
export interface Item {
  id: string;
  type: string;
  status?: 'in_progress' | 'completed' | 'failed' | 'declined';
  text?: string;
  message?: string;
  command?: string;
  aggregated_output?: string;
  changes?: { path: string }[];
  server?: string;
  tool?: string;
  arguments?: unknown;
  result?: unknown;
  error?: { message?: string } | null;
  query?: string;
}

/** The tool calls in an item. A patch gives one for each file. */
export function callsOf(item: Item): ToolCall[] {
  const { id, tool = '' } = item;
  switch (item.type) {
    case 'command_execution':
      return [shellCall(id, 'shell', unwrapped(item.command ?? ''))];
    case 'file_change':
      // Codex does not show the patch, so the id is included to keep edits of one file from looking like a loop.
      return (item.changes ?? []).map(({ path }, index) =>
        toolCall(`${id}.${index}`, 'apply_patch', { summary: path, input: [id, path], edits: true }),
      );
    case 'mcp_tool_call': {
      const input = item.arguments ?? {};
      return [
        toolCall(id, `${item.server}.${tool}`, { summary: JSON.stringify(input), input, waits: /^wait/.test(tool) }),
      ];
    }
    case 'collab_tool_call':
      return [toolCall(id, tool, { summary: 'a subagent', input: id, waits: /^wait/.test(tool) })];
    case 'web_search':
      return [toolCall(id, 'web_search', { summary: item.query ?? '', input: item.query || id })];
    default:
      return [];
  }
}

export function outputOf({ aggregated_output, error, result }: Item): string {
  return aggregated_output ?? error?.message ?? (result ? JSON.stringify(result) : '');
}

/** What the model asked for, without the `/bin/bash -c '…'` that Codex puts round it. */
function unwrapped(command: string): string {
  const quoted = /^\S*sh -l?c (.*)$/s.exec(command)?.[1];
  const [script, ...rest] = quoted ? parse(quoted, (name) => `$${name}`) : [];
  return typeof script === 'string' && rest.length === 0 ? script : command;
}
