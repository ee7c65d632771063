import { required } from '../../../core/errors.ts';
import { type Signal, WHOLE_CONVERSATION } from '../../../core/watchdog/signal.ts';
import { parseJson } from '../../../platform/system/text.ts';
import type { OutputReader } from '../../runs/output.ts';
import { denial } from '../permissions.ts';
import { fingerprintOf } from '../tool-call.ts';
import { faultOf, readError } from './faults.ts';
import { callsOf, type Item, outputOf } from './items.ts';

interface CodexEvent {
  type: string;
  thread_id?: string;
  item?: Item;
  message?: string;
  error?: { message?: string };
  usage?: { input_tokens?: number; output_tokens?: number };
}

/** A patch or a command that Codex refuses outright has no event, only a line in its log. */
const REFUSAL = /ERROR codex_core::tools::router: error=(.*\brejected\b.*)/g;

export class CodexReader implements OutputReader {
  readonly framing = 'lines';
  private readonly begun = new Set<string>();
  private answer = '';

  read(text: string, stream: 'out' | 'err'): Signal[] {
    if (stream === 'err') return [{ type: 'complained', text, alive: false }, ...refusalsIn(text)];
    const event = parseJson<CodexEvent>(text);
    switch (event?.type) {
      case undefined:
        return [{ type: 'printed', text: `${text}\n` }];
      case 'thread.started':
        return [{ type: 'started', conversation: event.thread_id ?? null, model: null }];
      case 'item.started':
        return this.begin(required(event.item, 'the item'));
      case 'item.completed':
        return this.complete(required(event.item, 'the item'));
      case 'error':
        return [readError(event.message ?? '')];
      case 'turn.completed': {
        const { input_tokens: input = 0, output_tokens: output = 0 } = event.usage ?? {};
        return [
          { type: 'used', usage: { reply: WHOLE_CONVERSATION, input, output } },
          { type: 'result', failure: null, text: this.answer, structured: parseJson(this.answer) ?? undefined },
        ];
      }
      case 'turn.failed':
        return [{ type: 'result', failure: faultOf(event.error?.message ?? 'the turn failed'), text: '' }];
      default:
        return [];
    }
  }

  private begin(item: Item): Signal[] {
    if (this.begun.has(item.id)) return [];
    this.begun.add(item.id);
    return callsOf(item).map((call) => ({ type: 'called', call }));
  }

  private complete(item: Item): Signal[] {
    const called = this.begin(item);
    this.begun.delete(item.id);
    // Despite its name, an `error` item is only a warning.
    if (item.type === 'error') return [{ type: 'complained', text: `${item.message}\n`, alive: false }];
    if (item.type === 'agent_message') {
      this.answer = item.text ?? '';
      return [{ type: 'said', text: this.answer }];
    }
    const text = outputOf(item);
    const ok = item.status !== 'failed' && item.status !== 'declined';
    const isDenied = item.status === 'declined' || (!ok && /^bwrap: /m.test(text));
    const returned = callsOf(item).flatMap(({ id, tool, summary }): Signal[] => [
      { type: 'returned', id, ok, text, fingerprint: fingerprintOf(text) },
      ...(isDenied ? [denied(`${tool}: ${summary}`)] : []),
    ]);
    return returned.length > 0 ? [...called, ...returned] : [{ type: 'thinking' }];
  }
}

function denied(what: string): Signal {
  return { type: 'denied', denial: denial(what, 'shell') };
}

function refusalsIn(log: string): Signal[] {
  return [...log.matchAll(REFUSAL)].map(([, what = '']) => denied(what));
}
