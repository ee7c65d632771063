import type { ToolCall } from '../../core/watchdog/signal.ts';
import { shellWrites } from '../../platform/audit/shell-writes.ts';
import { digest } from '../../platform/system/files.ts';

const WAITING_COMMAND = /(^|[\s;&|(])(sleep|wait|watch)(\s|$)|--(wait|watch)\b/;

export function fingerprintOf(text: string): string {
  return digest(text).slice(0, 16);
}

/** The fingerprint uses only the command, since the model writes a different description each time. */
export function shellCall(id: string, tool: string, command: string): ToolCall {
  const fingerprint = fingerprintOf(`${tool} ${command}`);
  const [waits, writes] = [WAITING_COMMAND.test(command), shellWrites(command)];
  return { id, tool, summary: command, fingerprint, edits: null, command, waits, writes };
}

/** A call of any other tool. `edits` if its summary is the file that it changes. */
export function toolCall(
  id: string,
  tool: string,
  {
    summary,
    input,
    edits = false,
    waits = false,
  }: { summary: string; input: unknown; edits?: boolean; waits?: boolean },
): ToolCall {
  const fingerprint = fingerprintOf(`${tool} ${JSON.stringify(input)}`);
  return { id, tool, summary, fingerprint, edits: edits ? summary : null, command: null, waits };
}

/** The first of these fields that holds text, or else the whole input. */
export function summaryOf(input: Record<string, unknown>, fields: string[]): string {
  return fields.map((field) => input[field]).find((value) => typeof value === 'string') ?? JSON.stringify(input);
}
