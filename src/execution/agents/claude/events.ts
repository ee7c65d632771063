import type { Signal } from '../../../core/watchdog/signal.ts';
import { parseJson } from '../../../platform/system/text.ts';
import { fingerprintOf } from '../tool-call.ts';
import { billingIn } from './account.ts';
import { failureOf, faultOf, limitOf } from './faults.ts';
import { type Block, type ClaudeEvent, textOf } from './stream.ts';
import { Subagents } from './subagents.ts';
import { denialOf, toolCallOf } from './tools.ts';
import { usageOf } from './usage.ts';

/** Most lines start like this. They only show that the model is writing, so they are not parsed. */
const DELTA = '{"type":"stream_event","event":{"type":"content_block_delta"';

export function readEvent(line: string, stream: 'out' | 'err', subagents = new Subagents()): Signal[] {
  if (stream === 'err') return [{ type: 'complained', text: line, alive: false }];
  if (line.startsWith(DELTA)) return [{ type: 'thinking' }];
  const event = line.trimStart().startsWith('{') ? parseJson<ClaudeEvent>(line) : null;
  if (event) subagents.note(event);
  switch (event?.type) {
    case undefined:
      return [{ type: 'printed', text: `${line}\n` }];
    case 'system':
      return readSystem(event, subagents);
    case 'assistant':
      return readReply(event, subagents.authorOf(event));
    case 'user':
      return blocksOf(event).flatMap((block) => readToolResult(block, Date.parse(event.timestamp ?? '') || undefined));
    case 'stream_event':
      return readStreamEvent(event);
    case 'rate_limit_event': {
      const trouble = limitOf(event);
      return trouble ? [{ type: 'troubled', trouble }] : billingIn(event);
    }
    case 'result':
      return [...billingIn(event), ...readResult(event, subagents)];
    default:
      // This includes `tool_progress`, which is sent even when the tool is stuck.
      return [];
  }
}

function blocksOf({ message }: ClaudeEvent): Block[] {
  return Array.isArray(message?.content) ? message.content : [];
}

function readSystem(event: ClaudeEvent, subagents: Subagents): Signal[] {
  switch (event.subtype) {
    case 'init':
      return [
        { type: 'started', conversation: event.session_id ?? null, model: event.model ?? null },
        ...billingIn(event),
      ];
    case 'api_retry': {
      const evidence = `retrying after ${event.error_status ?? 'no answer'} (${event.error})`;
      const trouble = faultOf(event, evidence) ?? { cause: 'network', evidence };
      return [{ type: 'retrying', trouble }];
    }
    case 'background_tasks_changed':
      return [{ type: 'background', pending: event.tasks?.length ?? 0, subagents: subagents.count }];
    default:
      return [];
  }
}

function readReply(event: ClaudeEvent, by: string | undefined): Signal[] {
  const { message } = event;
  // Claude Code reports a failed request in the form of a model reply.
  if (event.error || message?.model === '<synthetic>') {
    const trouble = event.error ? faultOf(event, textOf(message?.content)) : null;
    return trouble ? [{ type: 'troubled', trouble }] : [];
  }
  const signals = blocksOf(event).map((block): Signal => {
    if (block.type === 'tool_use') return { type: 'called', call: { ...toolCallOf(block), by } };
    return block.type === 'text' && block.text ? { type: 'said', text: block.text } : { type: 'thinking' };
  });
  return message?.usage
    ? [...signals, { type: 'used', usage: usageOf(message.id, message.model, message.usage) }]
    : signals;
}

function readStreamEvent({ event, api_message_id }: ClaudeEvent): Signal[] {
  if (event?.type === 'content_block_delta') return [{ type: 'thinking' }];
  // A reply's true length is known only at its end.
  const isEnd = event?.type === 'message_delta' && event.usage && api_message_id;
  return isEnd ? [{ type: 'used', usage: { reply: api_message_id, output: event.usage?.output_tokens ?? 0 } }] : [];
}

export function readToolResult({ type, tool_use_id, content, is_error }: Block, at?: number): Signal[] {
  if (type !== 'tool_result') return [];
  const fingerprint = fingerprintOf(JSON.stringify(content ?? ''));
  return [{ type: 'returned', id: tool_use_id ?? '', ok: !is_error, text: textOf(content), fingerprint, at }];
}

function readResult(event: ClaudeEvent, subagents: Subagents): Signal[] {
  const denials = (event.permission_denials ?? []).map(
    (denial): Signal => ({
      type: 'denied',
      denial: denialOf(denial.tool_name ?? 'a tool', denial.tool_input ?? {}),
    }),
  );
  // `total_cost_usd` includes the conversation's earlier runs.
  const models = event.model_usage_since_last_result && Object.values(event.model_usage_since_last_result);
  const usd = models?.reduce((sum, model) => sum + (model.costUSD ?? 0), 0);
  const result: Signal = {
    type: 'result',
    failure: failureOf(event) ?? subagents.cutOff(),
    text: event.result ?? '',
    structured: event.structured_output,
    usd,
    conversationUsd: event.total_cost_usd,
  };
  return [...denials, result];
}
