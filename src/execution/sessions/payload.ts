import { statSync } from 'node:fs';
import { join } from 'node:path';
import { BadInput } from '../../core/errors.ts';
import type { Environment } from '../../platform/system/home.ts';
import { parseJson, readTextFile } from '../../platform/system/text.ts';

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
  agent_transcript_path?: string;
  stop_hook_active?: boolean;
  last_assistant_message?: string;
  background_tasks?: unknown[];
  notification_type?: string;
  source?: string;
}

/** A session's id becomes a file's name. */
export const SESSION_ID = /^\w[\w.-]{0,99}$/;

export function parsePayload(text: string): HookPayload {
  const payload = parseJson<HookPayload>(text);
  if (typeof payload?.hook_event_name !== 'string' || !SESSION_ID.test(String(payload.session_id ?? ''))) {
    throw new BadInput('a hook payload is a JSON object with a session_id and a hook_event_name');
  }
  return payload;
}

const ID_IN_PROMPT = /(?:\bTask[ _]ID|작업 ?ID)[*\s]*[:：][*`\s]*([A-Za-z0-9][\w-]*(?:\.[\w-]+)*)/i;

/** What a wake-up or a finished background command puts in the user's place. It may quote anything. */
export function isFromPerson({ hook_event_name, prompt }: HookPayload): boolean {
  return hook_event_name === 'UserPromptSubmit' && !/^\s*<(task-notification|system-reminder)/.test(String(prompt));
}

export function wordInFile(dir: string | undefined, name: string): string | undefined {
  const file = dir && join(dir, name);
  return (
    (file && statSync(file, { throwIfNoEntry: false })?.isFile() && readTextFile(file).trim().split(/\s/)[0]) ||
    undefined
  );
}

/** The task that a launcher has named for whoever works in this directory or environment. */
export function taskOfPlace(cwd: string | undefined, env: Environment): string | undefined {
  return wordInFile(cwd, '.task_id') ?? env.COKACDIR_TASK_ID;
}

/** The id of the task that the agent says it works on. `isFirm` if it came with this very agent or prompt. */
export function claimedTask(payload: HookPayload, env: Environment): { id: string; isFirm: boolean } | null {
  const firm =
    env.HEELER_TASK_ID || (isFromPerson(payload) && ID_IN_PROMPT.exec(String(payload.prompt).normalize())?.[1]);
  const id = firm || taskOfPlace(payload.cwd, env);
  return id ? { id, isFirm: Boolean(firm) } : null;
}
