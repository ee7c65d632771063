import { mkdirSync, readdirSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { readJson, sizeOf, writeJson } from '../system/files.ts';
import { type Environment, type Home, PRIVATE_DIRECTORY } from '../system/home.ts';
import { claimedTask, type HookPayload, isFromPerson } from './payload.ts';

/** A hook that found no daemon. */
export interface MissedHook {
  payload: HookPayload;
  env: Environment;
  /** How long the transcript was then. */
  transcriptBytes: number;
}

/** Keeps just enough to find the rest in the transcript: the prompt that named a task, and the latest event. */
export function keepMissed(home: Home, payload: HookPayload, env: Environment): void {
  const { session_id, hook_event_name, cwd, transcript_path, notification_type } = payload;
  const claimed = claimedTask(payload, env);
  const namesTask = claimed !== null && isFromPerson(payload);
  const slim = {
    session_id,
    hook_event_name,
    cwd,
    transcript_path,
    notification_type,
    prompt: namesTask ? payload.prompt : undefined,
  };
  const missed: MissedHook = { payload: slim, env: claimed ? env : {}, transcriptBytes: sizeOf(transcript_path) };
  mkdirSync(home.sessions, PRIVATE_DIRECTORY);
  writeJson(join(home.sessions, `${session_id}+${namesTask ? `${Date.now()}` : 'latest'}.missed`), missed);
}

/** In the order in which they happened, for each session. Each is forgotten once it has been handled. */
export async function replayMissed(home: Home, handle: (missed: MissedHook) => Promise<unknown>): Promise<void> {
  for (const name of readdirSync(home.sessions)
    .filter((each) => each.endsWith('.missed'))
    .sort()) {
    const missed = readJson<MissedHook>(join(home.sessions, name));
    if (missed) await handle(missed);
    rmSync(join(home.sessions, name), { force: true });
  }
}
