import { setImmediate as afterPendingUpdates } from 'node:timers/promises';
import {
  type AgentCapabilities,
  type ClientContext,
  client,
  type InitializeResponse,
  type NewSessionResponse,
  PROTOCOL_VERSION,
  type PromptResponse,
  RequestError,
  type RequestPermissionRequest,
  type RequestPermissionResponse,
  type SessionConfigOption,
  type SessionNotification,
  type Stream,
  type ToolCallUpdate,
} from '@agentclientprotocol/sdk';
import { Mailbox } from '../../../runs/mailbox.ts';
import { merged } from '../calls.ts';
import type { BridgeEvent, Ending, Plan, TurnUsage } from '../protocol.ts';
import { lacking } from './permissions.ts';

export { PROTOCOL_VERSION };

/** Some agents end their turn as soon as a call is rejected. They are asked to go on this many times. */
const MOST_REMINDERS = 3;
const GO_ON =
  'That call was denied by the permissions of this task, and nobody is there to allow it. Go on without it, or say what is left undone.';

/** `models` is what came before `configOptions`, and some agents still have only that. */
interface Opened {
  configOptions?: SessionConfigOption[] | null;
  models?: { currentModelId?: string };
}

/** One session with an agent, from the handshake to its last turn. */
export class Conversation {
  private readonly agent: ClientContext;
  private readonly calls = new Map<string, ToolCallUpdate>();
  private step: Extract<Ending, { type: 'failed' }>['step'] = 'session';
  private sessionId = '';
  /** What the agent did last in this turn. */
  private lastAct: 'nothing' | 'work' | 'denied' = 'nothing';
  private isCancelled = false;

  constructor(
    stream: Stream,
    private readonly plan: Plan,
    private readonly emit: (event: BridgeEvent) => void,
  ) {
    this.agent = client({ name: 'heeler' })
      .onNotification('session/update', ({ params }) => this.onUpdate(params))
      .onRequest('session/request_permission', ({ params }) => this.onPermissionRequest(params))
      .connect(stream).agent;
  }

  /** With no capabilities offered, the agent reads, edits and runs commands by itself. */
  handshake(): Promise<InitializeResponse> {
    return this.agent.request('initialize', { protocolVersion: PROTOCOL_VERSION, clientCapabilities: {} });
  }

  async run(prompt: string, { agentCapabilities = {} }: InitializeResponse): Promise<Ending> {
    try {
      const opened = await this.open(agentCapabilities);
      const model = await this.chooseModel(opened);
      const canResume = agentCapabilities.sessionCapabilities?.resume || agentCapabilities.loadSession;
      this.emit({ type: 'session', session: canResume ? this.sessionId : null, model });
      return await this.talk(prompt);
    } catch (error) {
      if (!(error instanceof RequestError)) throw error;
      await afterPendingUpdates();
      return { type: 'failed', step: this.step, error: { code: error.code, message: error.message, data: error.data } };
    }
  }

  cancel(): void {
    this.isCancelled = true;
    if (this.sessionId) void this.agent.notify('session/cancel', { sessionId: this.sessionId });
  }

  private async open({ sessionCapabilities }: AgentCapabilities): Promise<Opened> {
    const place = { cwd: this.plan.workspace, mcpServers: [] };
    if (this.plan.resume === null) {
      const opened: NewSessionResponse = await this.agent.request('session/new', place);
      this.sessionId = opened.sessionId;
      return opened;
    }
    this.step = 'resume';
    this.sessionId = this.plan.resume;
    const method = sessionCapabilities?.resume ? 'session/resume' : 'session/load';
    return (await this.agent.request(method, { ...place, sessionId: this.sessionId })) ?? {};
  }

  private async chooseModel({ configOptions, models }: Opened): Promise<string | null> {
    const { sessionId } = this;
    const { model } = this.plan;
    const option = configOptions?.find(({ category }) => category === 'model');
    if (model === null) return option ? String(option.currentValue) : (models?.currentModelId ?? null);
    this.step = 'model';
    if (option) await this.agent.request('session/set_config_option', { sessionId, configId: option.id, value: model });
    else await this.agent.request('session/set_model', { sessionId, modelId: model });
    return model;
  }

  private async talk(prompt: string): Promise<Ending> {
    const mailbox = new Mailbox(this.plan.mailbox);
    await afterPendingUpdates();
    this.step = 'prompt';
    for (let text = prompt, reminders = 0; !this.isCancelled; ) {
      const { stopReason, lastAct } = await this.turn(text);
      if (this.isCancelled) break;
      if (stopReason !== 'end_turn') return { type: 'ended', reason: stopReason };
      if (lastAct === 'nothing') return { type: 'ended', reason: 'silent' };
      if (lastAct === 'denied' && ++reminders > MOST_REMINDERS) return { type: 'ended', reason: 'denied' };
      // A prompt during a turn would cancel it in some agents, so messages wait until now.
      text = [...(lastAct === 'denied' ? [GO_ON] : []), ...mailbox.takeUnread()].join('\n\n');
      if (!text) return { type: 'ended', reason: 'end_turn' };
    }
    return { type: 'ended', reason: 'cancelled' };
  }

  private async turn(text: string): Promise<PromptResponse & { lastAct: Conversation['lastAct'] }> {
    this.lastAct = 'nothing';
    const answer: PromptResponse & { usage?: TurnUsage } = await this.agent.request('session/prompt', {
      sessionId: this.sessionId,
      prompt: [{ type: 'text', text }],
    });
    await afterPendingUpdates();
    this.emit({ type: 'turn', usage: answer.usage ?? {} });
    return { ...answer, lastAct: this.lastAct };
  }

  private onUpdate({ update }: SessionNotification): void {
    // A session that is loaded plays its history back first.
    if (this.step !== 'prompt') return;
    const { sessionUpdate: kind } = update;
    if (kind === 'agent_message_chunk' || kind === 'tool_call') this.lastAct = 'work';
    if (kind === 'tool_call' || kind === 'tool_call_update') {
      const { toolCallId: id, status } = update;
      if (status === 'completed' || status === 'failed') this.calls.delete(id);
      else this.calls.set(id, merged(this.calls.get(id), update));
    }
    // A cancelled command is shown as completed, which would be wrong in the audit.
    if (!this.isCancelled || kind === 'usage_update') this.emit({ type: 'update', update });
  }

  private async onPermissionRequest({
    toolCall,
    options,
  }: RequestPermissionRequest): Promise<RequestPermissionResponse> {
    await afterPendingUpdates();
    const call = merged(this.calls.get(toolCall.toolCallId), toolCall);
    const needs = lacking(call, this.plan);
    this.emit({ type: 'asked', call, needs });
    this.lastAct = needs ? 'denied' : 'work';
    // An answer that holds for always may be saved in the user's settings, so it is the second choice.
    const kinds = needs ? ['reject_once'] : ['allow_once', 'allow_always'];
    const [option] = kinds.flatMap((kind) => options.filter((each) => each.kind === kind));
    if (!option || this.isCancelled) return { outcome: { outcome: 'cancelled' } };
    return { outcome: { outcome: 'selected', optionId: option.optionId } };
  }
}
