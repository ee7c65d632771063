import { mkdirSync } from 'node:fs';
import { Ingest } from '../attach/ingest.ts';
import { replayMissed } from '../attach/missed.ts';
import { type HookPayload, isFromPerson } from '../attach/payload.ts';
import type { Session } from '../attach/sessions.ts';
import { messageOf } from '../core/errors.ts';
import type { Task } from '../core/task/task.ts';
import { stopReminder } from '../core/text/attached.ts';
import { warningsDue } from '../core/watchdog/warnings.ts';
import { log } from '../daemon/log.ts';
import { Mailbox } from '../runs/mailbox.ts';
import { findProcess } from '../runs/process-table.ts';
import { sizeOf } from '../system/files.ts';
import { PRIVATE_DIRECTORY } from '../system/home.ts';
import { bind } from './attach.ts';
import { type Call, type Daemon, findTask, internalCall, maskOf } from './call.ts';
import { noticesAtPrompt } from './orchestrator.ts';

/** The events whose answer can carry words for the model. */
const HEARD = ['UserPromptSubmit', 'SessionStart', 'PreToolUse', 'PostToolUse', 'PostToolUseFailure', 'PostToolBatch'];
const BEFORE_ANY_WORK = ['SessionStart', 'UserPromptSubmit'];
const NO_TASK =
  'this session names no task, so its edits are audited as "unknown"; set HEELER_TASK_ID, or put "Task ID: NAME" in its prompt';

export interface HookAnswer {
  /** For Claude Code. */
  output: object | null;
  /** For a person. */
  warning: string | null;
}

interface HookParams {
  payload: HookPayload;
  /** For a hook that found no daemon: how long the transcript was at the time. */
  missedAt?: number;
}

/** Takes one hook of a Claude Code that heeler did not start: a worker's, an orchestrator's, or neither. */
export function hook(daemon: Daemon, { payload, missedAt }: HookParams, call: Call): Promise<HookAnswer> {
  return daemon.sessions.edit(payload.session_id, async (session, isNew) => {
    const event = payload.hook_event_name;
    const ingest = async (): Promise<Ingest> =>
      new Ingest(daemon, session, await boundTask(daemon, session), maskOf(daemon, call));
    session.cwd = payload.cwd ?? call.cwd;
    session.transcript = payload.transcript_path ?? session.transcript;
    // What a resumed conversation did before heeler knew it, or before this prompt, is no part of the coming task.
    if (isNew && BEFORE_ANY_WORK.includes(event)) session.offset = missedAt ?? sizeOf(payload.transcript_path);
    if (isFromPerson(payload)) await (await ingest()).transcript(missedAt);

    const when = BEFORE_ANY_WORK.includes(event) && missedAt === undefined ? 'early' : 'late';
    const refusal = await bind(daemon, call, session, payload, when);
    const current = await ingest();
    await current.transcript();
    await current.hook(payload);
    await daemon.audit.flush();
    await noteState(session, payload, call);

    const task = await boundTask(daemon, session);
    const isUnknown = !task && !session.isOrchestrator && !session.isWarnedOfNoTask && /^PostTool/.test(event);
    session.isWarnedOfNoTask ||= isUnknown;
    const output = missedAt === undefined ? await answer(daemon, call, session, task, payload) : null;
    return { output, warning: refusal ?? (isUnknown ? NO_TASK : null) };
  });
}

export function replayMissedHooks(daemon: Daemon): Promise<void> {
  return replayMissed(daemon.home, ({ payload, env, transcriptBytes }) =>
    hook(daemon, { payload, missedAt: transcriptBytes }, internalCall(env)).catch((error) =>
      log(`a missed hook is lost: ${messageOf(error)}`),
    ),
  );
}

function boundTask(daemon: Daemon, { task }: Session): Promise<Task | undefined> | undefined {
  // It may have been forgotten by `gc`.
  return task === null ? undefined : findTask(daemon, task).catch(() => undefined);
}

async function noteState(session: Session, payload: HookPayload, { env }: Call): Promise<void> {
  const event = payload.hook_event_name;
  const asksPerson =
    event === 'PermissionRequest' ||
    (event === 'Notification' && /_prompt$|elicitation/.test(payload.notification_type ?? '_prompt'));
  if (event !== 'Notification' || asksPerson)
    session.idle = asksPerson || ['SessionStart', 'Stop', 'StopFailure'].includes(event);
  if (event === 'Stop' || event === 'UserPromptSubmit') session.seen.open = [];
  if (isFromPerson(payload)) session.isReminded = false;
  session.hasEnded = event === 'SessionEnd';
  session.isWrittenOff &&= session.hasEnded;
  session.signs += 1;
  const { pid, start } = (await findProcess(Number(env.CLAUDE_PID))) ?? {};
  if (pid && start) session.process = { pid, start };
}

async function answer(
  daemon: Daemon,
  call: Call,
  session: Session,
  task: Task | undefined,
  payload: HookPayload,
): Promise<object | null> {
  const event = payload.hook_event_name;
  if (payload.agent_id || (event !== 'Stop' && !HEARD.includes(event))) return null;
  const dir = daemon.sessions.dirOf(session);
  const mailbox = new Mailbox(dir);
  const warnings = session.isOrchestrator ? [] : warningsDue(session.seen);
  if (warnings.length > 0) mkdirSync(dir, PRIVATE_DIRECTORY);
  for (const [name, text] of warnings) mailbox.post(name, text);
  const words = mailbox.takeUnread();

  if (event === 'UserPromptSubmit' && !task && !call.env.HEELER_TASK_ID)
    words.push(...(await noticesAtPrompt(daemon, session, call)));
  const isUnclaimed = task?.job?.kind === 'work' && task.claim === null;
  if (
    event === 'Stop' &&
    isUnclaimed &&
    !session.isReminded &&
    !payload.stop_hook_active &&
    !payload.background_tasks?.length
  ) {
    session.isReminded = true;
    words.push(stopReminder(task.id, session.seen.activity));
  }
  if (words.length === 0) return null;
  if (event !== 'Stop') return { hookSpecificOutput: { hookEventName: event, additionalContext: words.join('\n\n') } };
  session.idle = false;
  return { decision: 'block', reason: words.join('\n\n') };
}
