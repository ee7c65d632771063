import type { ToolCallUpdate } from '@agentclientprotocol/sdk';
import type { Signal, ToolCall } from '../../../core/watchdog/signal.ts';
import type { Permissions } from '../../../platform/config/schema.ts';
import { denial } from '../permissions.ts';
import { fingerprintOf, shellCall, toolCall } from '../tool-call.ts';
import { changesFiles, commandOf, givenCommand, merged, pathsOf } from './calls.ts';

/** The protocol has no field for a command's exit status. These are where agents put it. */
interface RawOutput {
  exit_code?: unknown;
  exitCode?: unknown;
  metadata?: { exit?: unknown };
}

/** Turns the updates of tool calls into one `called` and one `returned` for each. */
export class ToolCalls {
  private readonly open = new Map<string, { call: ToolCallUpdate; isAnnounced: boolean }>();
  private readonly denied = new Set<string>();

  onUpdate(update: ToolCallUpdate, isAsking = false): Signal[] {
    const { toolCallId: id } = update;
    if (this.denied.has(id)) return [];
    const known = this.open.get(id);
    const call = merged(known?.call, update);
    const isAnnounced = known?.isAnnounced || isAsking || isDescribed(call);
    const called: Signal[] = isAnnounced && !known?.isAnnounced ? [{ type: 'called', call: callOf(call) }] : [];
    if (call.status !== 'completed' && call.status !== 'failed') {
      this.open.set(id, { call, isAnnounced });
      return [...called, { type: 'thinking' }];
    }
    this.open.delete(id);
    return [...called, returnOf(call)];
  }

  onAsked(call: ToolCallUpdate, needs: Permissions | null): Signal[] {
    if (!needs) return this.onUpdate({ ...call, status: 'pending' }, true);
    const signals = this.onUpdate({ ...call, status: 'failed', content: [] });
    this.denied.add(call.toolCallId);
    const { tool, summary } = callOf(call);
    return [...signals, { type: 'denied', denial: denial(`${tool}: ${summary}`, needs) }];
  }
}

/** A call may be announced before the model has written its input. */
function isDescribed(call: ToolCallUpdate): boolean {
  if (call.status && call.status !== 'pending') return true;
  return call.kind === 'execute' ? givenCommand(call) !== undefined : pathsOf(call).length > 0;
}

function callOf(call: ToolCallUpdate): ToolCall {
  const { toolCallId: id, kind, title, rawInput } = call;
  const [path] = pathsOf(call);
  const made =
    kind === 'execute'
      ? shellCall(id, kind, commandOf(call))
      : toolCall(id, kind ?? 'other', {
          summary: path ?? title ?? '',
          input: [title, path, rawInput],
          edits: path !== undefined && changesFiles(call),
          waits: !kind && /(^|[\W_])(wait|sleep)/i.test(title ?? ''),
        });
  // Claude Code's adapter is the one that names a subagent.
  const { claudeCode }: { claudeCode?: { parentToolUseId?: string } } = call._meta ?? {};
  return { ...made, by: claudeCode?.parentToolUseId };
}

function returnOf(call: ToolCallUpdate): Signal {
  const { toolCallId: id, kind, status, content, rawInput, rawOutput } = call;
  const texts = (content ?? []).flatMap((part) =>
    part.type === 'content' && 'text' in part.content ? part.content.text : [],
  );
  const text = texts.join('\n') || (rawOutput ? JSON.stringify(rawOutput) : '');
  // The input of an edit may have arrived only after it was announced.
  const fingerprint = fingerprintOf(kind === 'execute' ? text : JSON.stringify([rawInput, content, text]));
  return {
    type: 'returned',
    id,
    ok: status === 'completed' && (kind !== 'execute' || hasSucceeded(rawOutput)),
    text,
    fingerprint,
  };
}

/** A command is `completed` whatever its exit status. Null if that is not given. */
function hasSucceeded(rawOutput: unknown): boolean | null {
  const { exit_code, exitCode, metadata }: RawOutput = rawOutput ?? {};
  const exit = exit_code ?? exitCode ?? metadata?.exit;
  return typeof exit === 'number' ? exit === 0 : null;
}
