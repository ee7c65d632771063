import type { Signal, ToolCall } from '../../../core/watchdog/signal.ts';
import { denial } from '../permissions.ts';
import { fingerprintOf, shellCall, summaryOf, toolCall } from '../tool-call.ts';

export const SHELL = 'run_shell_command';
const EDITING_TOOLS = ['write_file', 'replace'];
const SUMMARY_FIELDS = ['command', 'file_path', 'pattern', 'dir_path', 'query', 'prompt'];
/** Gemini CLI shows how a command ended only if the command printed nothing. */
const SILENT_FAILURE = /^Command (exited with code|terminated by signal|cancelled|was automatically cancelled)/;

export interface ToolEvent {
  tool_id?: string;
  tool_name?: string;
  parameters?: Record<string, unknown>;
  status?: string;
  output?: string;
  error?: { type?: string; message?: string };
}

export function callOf({ tool_id = '', tool_name = 'unknown', parameters: input = {} }: ToolEvent): ToolCall {
  const summary = summaryOf(input, SUMMARY_FIELDS);
  if (tool_name === SHELL) return shellCall(tool_id, SHELL, summary);
  const waits = /(^|_)wait|^read_background_output$/.test(tool_name);
  return toolCall(tool_id, tool_name, { summary, input, edits: EDITING_TOOLS.includes(tool_name), waits });
}

export function readToolResult({ id, tool, summary }: ToolCall, { status, output, error }: ToolEvent): Signal[] {
  const text = output ?? error?.message ?? '';
  const hasFailed = status !== 'success' || (tool === SHELL && SILENT_FAILURE.test(text));
  // A command's `success` says that it ran, whatever its exit status.
  const ok = tool === SHELL && !hasFailed ? null : !hasFailed;
  const returned: Signal = { type: 'returned', id, ok, text, fingerprint: fingerprintOf(text) };
  // A tool that is always denied is hidden from the model, so calling it gives `tool_not_registered`.
  const isHidden = error?.type === 'tool_not_registered' && [SHELL, ...EDITING_TOOLS].includes(tool);
  if (error?.type !== 'policy_violation' && !isHidden) return [returned];
  return [returned, { type: 'denied', denial: denial(`${tool}: ${summary}`, tool === SHELL ? 'shell' : 'full') }];
}
