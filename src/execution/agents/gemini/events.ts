import type { Death } from '../../../core/death.ts';
import type { Signal, ToolCall } from '../../../core/watchdog/signal.ts';
import { parseJson } from '../../../platform/system/text.ts';
import type { OutputReader } from '../../runs/output.ts';
import { Reply } from '../reply.ts';
import { faultOf, retriesIn } from './faults.ts';
import { callOf, readToolResult, type ToolEvent } from './tools.ts';
import { type Stats, usageOf } from './usage.ts';

interface GeminiEvent extends ToolEvent {
  type: string;
  session_id?: string;
  model?: string;
  role?: string;
  content?: string;
  severity?: string;
  message?: string;
  stats?: Stats;
}

/** Lines printed at every start. They are removed, so that they do not hide the real error. */
const STARTUP_NOISE = /^(Warning: (256-color|True color)|YOLO mode|Ripgrep is not|\[STARTUP\]).*\n?/gm;

export class GeminiReader implements OutputReader {
  readonly framing = 'lines';
  private readonly open = new Map<string, ToolCall>();
  private readonly reply = new Reply();
  private hasReplied = false;
  /** The failure from an `error` event, which the result does not repeat. */
  private fatalError: Death | null = null;

  read(text: string, stream: 'out' | 'err'): Signal[] {
    if (stream === 'err')
      return [{ type: 'complained', text: text.replace(STARTUP_NOISE, ''), alive: false }, ...retriesIn(text)];
    const event = parseJson<GeminiEvent>(text);
    switch (event?.type) {
      case undefined:
        return [{ type: 'printed', text: `${text}\n` }];
      case 'init':
        return [{ type: 'started', conversation: event.session_id ?? null, model: event.model ?? null }];
      case 'message':
        if (event.role !== 'assistant') return [];
        this.hasReplied = true;
        return this.reply.add(event.content ?? '');
      case 'tool_use': {
        const call = callOf(event);
        this.hasReplied = true;
        this.open.set(call.id, call);
        return [...this.reply.end(), { type: 'called', call }];
      }
      case 'tool_result': {
        const call = this.open.get(event.tool_id ?? '');
        this.open.delete(event.tool_id ?? '');
        return call ? readToolResult(call, event) : [];
      }
      case 'error':
        return this.readError(event);
      case 'result':
        return this.readResult(event);
      default:
        return [];
    }
  }

  private readError({ severity, message = '' }: GeminiEvent): Signal[] {
    if (/^Loop detected/.test(message))
      this.fatalError = { cause: 'tool_loop', evidence: `Gemini CLI says: ${message}` };
    else if (severity === 'error') this.fatalError = faultOf(message);
    return [{ type: 'complained', text: `${message}\n`, alive: false }];
  }

  private readResult(event: GeminiEvent): Signal[] {
    const { text } = this.reply;
    return [
      ...this.reply.end(),
      { type: 'used', usage: usageOf(event.stats ?? {}) },
      { type: 'result', failure: this.failureOf(event), text },
    ];
  }

  /** Gemini CLI reports success and exits 0 even after a loop, or when the prompt was too long to send. */
  private failureOf({ status, error, stats }: GeminiEvent): Death | null {
    if (error?.message) return faultOf(error.message);
    if (this.fatalError) return this.fatalError;
    if (status !== 'success') return faultOf('an error result');
    if (this.hasReplied || stats?.total_tokens) return null;
    return {
      cause: 'context_limit',
      evidence: 'it ended without asking the model, as it does when the prompt is too long',
    };
  }
}
