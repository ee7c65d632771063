import { mkdirSync, readdirSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import type { HookPayload } from '../../contract/hook.ts';
import { readJson, sizeOf, writeJson } from '../../platform/system/files.ts';
import { type Environment, type Home, PRIVATE_DIRECTORY } from '../../platform/system/home.ts';
import { findProcess } from '../runs/process-table.ts';
import { claimedTask, isFromPerson } from './payload.ts';
import type { AgentProcess } from './sessions.ts';
import { wakeIdIn } from './wakes.ts';

const REPLAY_TIMEOUT_MS = 5_000;

/** A hook that found no daemon. */
export interface MissedHook {
  payload: HookPayload;
  env: Environment;
  /** How long the transcript was then. */
  transcriptBytes: number;
  process?: AgentProcess | null;
}

/** The Claude Code that runs a hook with this environment. */
export async function agentProcess(env: Environment): Promise<AgentProcess | null> {
  const entry = await findProcess(Number(env.CLAUDE_PID));
  return entry ? { pid: entry.pid, start: entry.start, born: entry.born } : null;
}

/** Keeps just enough to find the rest in the transcript: the prompt that named a task or a wake, the latest event, and the end. */
export async function keepMissed(home: Home, payload: HookPayload, env: Environment): Promise<void> {
  const { session_id, hook_event_name, cwd, transcript_path, notification_type, error, last_assistant_message } =
    payload;
  const claimed = claimedTask(payload, env);
  const setsRole = isFromPerson(payload) && (claimed !== null || wakeIdIn(payload.prompt) !== null);
  const slim = {
    session_id,
    hook_event_name,
    cwd,
    transcript_path,
    notification_type,
    prompt: setsRole ? payload.prompt : undefined,
    ...(hook_event_name === 'StopFailure' && { error, last_assistant_message }),
  };
  const missed: MissedHook = {
    payload: slim,
    env: claimed ? env : {},
    transcriptBytes: sizeOf(transcript_path),
    process: await agentProcess(env),
  };
  mkdirSync(home.sessions, PRIVATE_DIRECTORY);
  // These names sort in the order in which they happen.
  const fileOf = (name: string): string => join(home.sessions, `${session_id}+${name}.missed`);
  rmSync(fileOf('over'), { force: true });
  writeJson(fileOf(setsRole ? `${Date.now()}` : hook_event_name === 'SessionEnd' ? 'over' : 'latest'), missed);
}

/** Replays the missed hooks of each session in order, and deletes each after it is handled. */
export async function replayMissed(home: Home, handle: (missed: MissedHook) => Promise<unknown>): Promise<void> {
  for (const name of missedFiles(home)) {
    const missed = readJson<MissedHook>(join(home.sessions, name));
    if (missed) await handle(missed);
    rmSync(join(home.sessions, name), { force: true });
  }
}

/** Waits until missed hooks are replayed, so that a session is not judged by outdated state. */
export async function untilReplayed(home: Home): Promise<void> {
  const deadline = performance.now() + REPLAY_TIMEOUT_MS;
  while (missedFiles(home).length > 0 && performance.now() < deadline) await sleep(20);
}

function missedFiles(home: Home): string[] {
  return readdirSync(home.sessions)
    .filter((name) => name.endsWith('.missed'))
    .sort();
}
