/** The parts of Claude Code's `stream-json` events that heeler reads. Any of them may be missing. */
export interface ClaudeEvent extends FaultFields {
  type?: string;
  subtype?: string;
  session_id?: string;
  timestamp?: string;
  model?: string;
  apiKeySource?: string;
  message?: { id?: string; model?: string; content?: string | Block[]; usage?: TokenUsage };
  event?: { type?: string; usage?: TokenUsage };
  api_message_id?: string;
  /** Each names the subagent that the event belongs to: the first in the stream, the second in a transcript. */
  parent_tool_use_id?: string | null;
  agentId?: string;
  tasks?: { task_id?: string; task_type?: string; description?: string; ambient?: boolean }[];
  task_id?: string;
  task_type?: string;
  tool_use_id?: string;
  status?: string;
  modelUsage?: Record<string, { provider?: string }>;
  is_error?: boolean;
  result?: string;
  errors?: string[];
  num_turns?: number;
  total_cost_usd?: number;
  model_usage_since_last_result?: Record<string, { costUSD?: number }>;
  permission_denials?: { tool_name?: string; tool_input?: ToolInput }[];
  structured_output?: unknown;
}

export interface FaultFields {
  error?: string;
  api_error?: string;
  error_status?: number | null;
  api_error_status?: number | null;
  terminal_reason?: string;
  startup_failure_reason?: string;
  usage_limit?: { resets_at?: number };
  rate_limit_info?: RateLimitInfo;
  api_error_params?: { rate_limit_info?: RateLimitInfo };
}

interface RateLimitInfo {
  status?: string;
  resetsAt?: number;
  isUsingOverage?: boolean;
}

export type ToolInput = Record<string, unknown>;

export interface Block {
  type?: string;
  text?: string;
  id?: string;
  name?: string;
  input?: ToolInput;
  tool_use_id?: string;
  content?: string | Block[];
  is_error?: boolean;
}

export interface TokenUsage {
  input_tokens?: number;
  output_tokens?: number;
  cache_read_input_tokens?: number;
  cache_creation_input_tokens?: number;
  cache_creation?: { ephemeral_1h_input_tokens?: number };
}

export function textOf(content: string | Block[] | undefined): string {
  return Array.isArray(content) ? content.map((block) => block.text ?? '').join('\n') : (content ?? '');
}
