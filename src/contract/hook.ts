export interface HookCall {
  tool_name?: string;
  tool_input?: Record<string, unknown>;
  tool_use_id?: string;
  tool_response?: unknown;
}

/** The parts of a Claude Code hook's payload that heeler reads. */
export interface HookPayload extends HookCall {
  session_id: string;
  hook_event_name: string;
  cwd?: string;
  transcript_path?: string;
  prompt?: string;
  error?: string;
  is_interrupt?: boolean;
  tool_calls?: HookCall[];
  agent_id?: string;
  agent_type?: string;
  agent_transcript_path?: string;
  stop_hook_active?: boolean;
  last_assistant_message?: string;
  background_tasks?: { id?: string }[];
  notification_type?: string;
  source?: string;
}

/** A session's id becomes a file's name. */
export const SESSION_ID = /^\w[\w.-]{0,99}$/;

export function isHookPayload(value: Partial<HookPayload> | null | undefined): value is HookPayload {
  return typeof value?.hook_event_name === 'string' && SESSION_ID.test(String(value.session_id ?? ''));
}
