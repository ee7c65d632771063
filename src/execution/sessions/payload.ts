import { statSync } from 'node:fs';
import { join } from 'node:path';
import { type HookPayload, isHookPayload } from '../../contract/hook.ts';
import { BadInput } from '../../core/errors.ts';
import type { Environment } from '../../platform/system/home.ts';
import { parseJson, readTextFile } from '../../platform/system/text.ts';

export function parsePayload(text: string): HookPayload {
  const payload = parseJson<HookPayload>(text);
  if (!isHookPayload(payload)) {
    throw new BadInput('a hook payload is a JSON object with a session_id and a hook_event_name');
  }
  return payload;
}

const ID_IN_PROMPT = /(?:\bTask[ _]ID|작업 ?ID)[*\s]*[:：][*`\s]*([A-Za-z0-9][\w-]*(?:\.[\w-]+)*)/i;

/** Whether this is a user's prompt. Claude Code also submits notifications as prompts, and they may quote any id. */
export function isFromPerson({ hook_event_name, prompt }: HookPayload): boolean {
  return hook_event_name === 'UserPromptSubmit' && !/^\s*<(task-notification|system-reminder)/.test(String(prompt));
}

export function wordInFile(dir: string | undefined, name: string): string | undefined {
  if (!dir) return undefined;
  const file = join(dir, name);
  if (!statSync(file, { throwIfNoEntry: false })?.isFile()) return undefined;
  return readTextFile(file).trim().split(/\s/)[0] || undefined;
}

/** The task that a launcher has named for whoever works in this directory or environment. */
export function taskFromLauncher(cwd: string | undefined, env: Environment): string | undefined {
  return wordInFile(cwd, '.task_id') ?? env.COKACDIR_TASK_ID;
}

/** The team of whoever works in this directory or environment, however it is spelt there. */
export function namedTeam(cwd: string, env: Environment): string | undefined {
  return env.HEELER_TEAM || wordInFile(cwd, '.bot-team');
}

/** The task id that the session gives. `isExplicit` if it is from the prompt or `HEELER_TASK_ID`. */
export function claimedTask(payload: HookPayload, env: Environment): { id: string; isExplicit: boolean } | null {
  const explicit =
    env.HEELER_TASK_ID || (isFromPerson(payload) && ID_IN_PROMPT.exec(String(payload.prompt).normalize())?.[1]);
  const id = explicit || taskFromLauncher(payload.cwd, env);
  return id ? { id, isExplicit: Boolean(explicit) } : null;
}
