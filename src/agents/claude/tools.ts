import type { Denial } from '../../core/task/task.ts';
import type { ToolCall } from '../../core/watchdog/signal.ts';
import { digest } from '../../system/files.ts';
import type { Block, ToolInput } from './stream.ts';

const EDITING_TOOLS = ['Write', 'Edit', 'MultiEdit', 'NotebookEdit'];
const WAITING_TOOLS = ['Sleep', 'Monitor', 'TaskOutput', 'ScheduleWakeup'];
const WAITING_COMMAND = /(^|[\s;&|(])(sleep|wait|watch)(\s|$)|--(wait|watch)\b/;
const TELLING_FIELDS = ['command', 'file_path', 'notebook_path', 'pattern', 'url', 'query', 'description'];

function summaryOf(input: ToolInput): string {
  const telling = TELLING_FIELDS.map((field) => input[field]).find((value) => typeof value === 'string');
  return telling ?? JSON.stringify(input);
}

export function toolCallOf({ id = '', name = 'unknown', input = {} }: Block): ToolCall {
  const summary = summaryOf(input);
  // A model words its `description` anew each time it repeats a command.
  const essence = name === 'Bash' ? summary : JSON.stringify(input);
  return {
    id,
    tool: name,
    summary,
    fingerprint: digest(`${name} ${essence}`).slice(0, 16),
    edits: EDITING_TOOLS.includes(name) ? summary : null,
    command: name === 'Bash' ? summary : null,
    waits:
      WAITING_TOOLS.includes(name) || /(^|__)wait/.test(name) || (name === 'Bash' && WAITING_COMMAND.test(summary)),
  };
}

export function denialOf(tool: string, input: ToolInput): Denial {
  return {
    what: `${tool}: ${summaryOf(input)}`,
    allow: `permissions = "${tool === 'Bash' ? 'shell' : 'full'}" in heeler.toml`,
  };
}
