import type { SessionUpdate, StopReason, ToolCallUpdate } from '@agentclientprotocol/sdk';
import type { Permissions } from '../../../platform/config/schema.ts';
import type { Environment } from '../../../platform/system/home.ts';
import type { LaunchRequest } from '../adapter.ts';

// What passes between the daemon and the bridge. An ACP agent quits when its client goes, so its client is not the
// daemon but the bridge, which runs under the keeper.

/** The bridge's one argument is a file that holds this. The prompt is on its standard input. */
export interface Plan
  extends Pick<
    LaunchRequest,
    'command' | 'workspace' | 'mailbox' | 'model' | 'resume' | 'permissions' | 'writable' | 'allowed'
  > {
  /** Added to the agent's environment. */
  variables: Environment;
  handshakeMs: number;
}

export interface TurnUsage {
  inputTokens?: number;
  outputTokens?: number;
  totalTokens?: number;
  thoughtTokens?: number | null;
  cachedReadTokens?: number | null;
  cachedWriteTokens?: number | null;
}

export interface RpcError {
  code: number;
  message: string;
  data?: unknown;
}

/** The bridge prints one of these on each line. */
export type BridgeEvent =
  /** `session` is null if the agent cannot take it up again. */
  | { type: 'session'; session: string | null; model: string | null }
  | { type: 'update'; update: SessionUpdate }
  /** `needs` is what would have allowed a call that was rejected. */
  | { type: 'asked'; call: ToolCallUpdate; needs: Permissions | null }
  | { type: 'turn'; usage: TurnUsage }
  | Ending;

/** The last event, unless the agent dies or the bridge is stopped. */
export type Ending =
  | { type: 'ended'; reason: StopReason | 'denied' | 'silent' }
  | { type: 'failed'; step: 'session' | 'resume' | 'model' | 'prompt'; error: RpcError }
  /** The program cannot be used as an ACP agent at all. */
  | { type: 'unfit'; why: string };
