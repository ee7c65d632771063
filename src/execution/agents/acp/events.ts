import type { SessionUpdate } from '@agentclientprotocol/sdk';
import type { Signal } from '../../../core/watchdog/signal.ts';
import type { OutputReader } from '../../runs/output.ts';
import { Reply } from '../reply.ts';
import { failureOf, retriesIn } from './faults.ts';
import type { BridgeEvent } from './protocol.ts';
import { Spending } from './spending.ts';
import { ToolCalls } from './tools.ts';

/** Reads what the bridge prints. */
export class AcpReader implements OutputReader {
  readonly framing = 'lines';
  private readonly reply = new Reply();
  private readonly calls = new ToolCalls();
  private readonly spending = new Spending();
  private answer = '';

  read(text: string, stream: 'out' | 'err'): Signal[] {
    if (stream === 'err') return [{ type: 'complained', text, alive: false }, ...retriesIn(text)];
    const event: BridgeEvent = JSON.parse(text);
    switch (event.type) {
      case 'session':
        this.spending.model = event.model;
        return [{ type: 'started', conversation: event.session, model: event.model }];
      case 'update':
        return this.readUpdate(event.update);
      case 'asked':
        return [...this.reply.end(), ...this.calls.onAsked(event.call, event.needs)];
      case 'turn':
        this.answer = this.reply.text;
        return [...this.reply.end(), ...this.spending.onTurnEnd(event.usage)];
      default:
        // An agent may tell of its fault as a message, which must not count as a reply of the model.
        return [{ type: 'result', failure: failureOf(event), text: this.reply.text || this.answer }];
    }
  }

  private readUpdate(update: SessionUpdate): Signal[] {
    switch (update.sessionUpdate) {
      case 'agent_message_chunk':
        return this.reply.add(update.content.type === 'text' ? update.content.text : '');
      case 'tool_call':
        return [...this.reply.end(), ...this.calls.onUpdate(update)];
      case 'tool_call_update':
        return this.calls.onUpdate(update);
      case 'usage_update':
        return this.spending.onUpdate(update);
      case 'agent_thought_chunk':
      case 'plan':
        return [{ type: 'thinking' }];
      default:
        return [];
    }
  }
}
