import type { Death } from '../../../core/death.ts';
import type { Signal, ToolCall } from '../../../core/watchdog/signal.ts';
import { parseJson } from '../../../platform/system/text.ts';
import type { OutputReader } from '../../runs/output.ts';
import { faultOf, retriesIn } from './faults.ts';
import { callOf, readToolResult, type ToolEvent } from './tools.ts';

interface GeminiEvent extends ToolEvent {
  type: string;
  session_id?: string;
  model?: string;
  role?: string;
  content?: string;
  severity?: string;
  message?: string;
  stats?: { input_tokens?: number; output_tokens?: number; total_tokens?: number };
}

/** Lines printed at every start. They are removed, so that they do not hide the real error. */
const STARTUP_NOISE = /^(Warning: (256-color|True color)|YOLO mode|Ripgrep is not|\[STARTUP\]).*\n?/gm;
/** Far more than a model writes in one reply. */
const LONGEST_REPLY = 1_000_000;

export class GeminiReader implements OutputReader {
  readonly framing = 'lines';
  private readonly open = new Map<string, ToolCall>();
  /** A reply arrives in pieces. They are joined, because masking would miss a secret that is split in two. */
  private reply = '';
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
        return [{ type: 'started', conversation: event.session_id ?? null, model: event.model ?? null, payer: null }];
      case 'message':
        if (event.role !== 'assistant') return [];
        this.hasReplied = true;
        if (this.reply.length < LONGEST_REPLY) this.reply += event.content ?? '';
        return [{ type: 'thinking' }];
      case 'tool_use': {
        const call = callOf(event);
        this.hasReplied = true;
        this.open.set(call.id, call);
        return [...this.endReply(), { type: 'called', call }];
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

  private endReply(): Signal[] {
    const text = this.reply;
    this.reply = '';
    return text ? [{ type: 'said', text }] : [];
  }

  private readError({ severity, message = '' }: GeminiEvent): Signal[] {
    if (/^Loop detected/.test(message))
      this.fatalError = { cause: 'tool_loop', evidence: `Gemini CLI says: ${message}` };
    else if (severity === 'error') this.fatalError = faultOf(message);
    return [{ type: 'complained', text: `${message}\n`, alive: false }];
  }

  private readResult(event: GeminiEvent): Signal[] {
    const { input_tokens: input = 0, output_tokens: output = 0 } = event.stats ?? {};
    const text = this.reply;
    return [
      ...this.endReply(),
      { type: 'used', usage: { reply: 'all', input, output } },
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
