import type { ToolCallUpdate } from '@agentclientprotocol/sdk';
import { isTable } from '../../../platform/system/text.ts';

/** An update has only the fields that have changed. A kind that is known is not given up for `other`. */
export function merged(known: ToolCallUpdate | undefined, update: ToolCallUpdate): ToolCallUpdate {
  const given = Object.entries(update).filter(
    ([key, value]) => value != null && !(key === 'kind' && value === 'other'),
  );
  return { ...known, ...Object.fromEntries(given), toolCallId: update.toolCallId };
}

export function givenCommand({ rawInput }: ToolCallUpdate): string | undefined {
  const command = isTable(rawInput) ? (rawInput.command ?? rawInput.cmd) : undefined;
  if (!Array.isArray(command)) return typeof command === 'string' ? command : undefined;
  return command.length === 3 && /^-l?c$/.test(command[1]) ? String(command[2]) : command.join(' ');
}

/** Some agents give a command only as the call's title. */
export function commandOf(call: ToolCallUpdate): string {
  return givenCommand(call) ?? call.title ?? '';
}

export function changesFiles({ kind }: ToolCallUpdate): boolean {
  return kind === 'edit' || kind === 'delete' || kind === 'move';
}

export function pathsOf({ locations, content }: ToolCallUpdate): string[] {
  const diffs = (content ?? []).flatMap((part) => (part.type === 'diff' ? part.path : []));
  return [...new Set([...(locations ?? []).map(({ path }) => path), ...diffs])];
}
