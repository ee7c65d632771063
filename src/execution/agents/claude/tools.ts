import type { Denial } from '../../../core/task/checks.ts';
import type { ToolCall } from '../../../core/watchdog/signal.ts';
import { denial } from '../permissions.ts';
import { shellCall, summaryOf, toolCall } from '../tool-call.ts';
import type { Block, ToolInput } from './stream.ts';

const EDITING_TOOLS = ['Write', 'Edit', 'MultiEdit', 'NotebookEdit'];
const WAITING_TOOLS = ['Sleep', 'Monitor', 'TaskOutput', 'ScheduleWakeup'];
const SUMMARY_FIELDS = ['command', 'file_path', 'notebook_path', 'pattern', 'url', 'query', 'description'];

export function toolCallOf({ id = '', name = 'unknown', input = {} }: Block): ToolCall {
  const summary = summaryOf(input, SUMMARY_FIELDS);
  if (name === 'Bash') return shellCall(id, name, summary);
  const waits = WAITING_TOOLS.includes(name) || /(^|__)wait/.test(name);
  return toolCall(id, name, { summary, input, edits: EDITING_TOOLS.includes(name), waits });
}

export function denialOf(tool: string, input: ToolInput): Denial {
  return denial(`${tool}: ${summaryOf(input, SUMMARY_FIELDS)}`, tool === 'Bash' ? 'shell' : 'full');
}
