import { mkdirSync } from 'node:fs';
import type { HookPayload } from '../../contract/hook.ts';
import type { Output } from '../../contract/operations.ts';
import { messageOf } from '../../core/errors.ts';
import type { Task } from '../../core/task/task.ts';
import { warningsDue } from '../../core/watchdog/warnings.ts';
import { Mailbox } from '../../execution/runs/mailbox.ts';
import { bootstrappedJob } from '../../execution/sessions/bootstrap-prompt.ts';
import { Ingest } from '../../execution/sessions/ingest.ts';
import { membersAfter } from '../../execution/sessions/members.ts';
import { agentProcess, replayMissed } from '../../execution/sessions/missed.ts';
import { isFromPerson } from '../../execution/sessions/payload.ts';
import type { AgentProcess, Session } from '../../execution/sessions/sessions.ts';
import { sizeOf } from '../../platform/system/files.ts';
import { PRIVATE_DIRECTORY } from '../../platform/system/home.ts';
import { log } from '../../platform/system/log.ts';
import { bind, bindScheduled } from './attach.ts';
import { type Call, internalCall, maskOf, taskIfKnown } from './call.ts';
import { admitWake, noticesAtPrompt } from './orchestrator.ts';
import { claimReminder } from './reminder.ts';
import { isWake } from './roles.ts';
import type { Environments, TaskRecords, Uses } from './services.ts';

/** The hook events whose answer can add text to the model's context. */
const CONTEXT_EVENTS = [
  'UserPromptSubmit',
  'SessionStart',
  'PreToolUse',
  'PostToolUse',
  'PostToolUseFailure',
  'PostToolBatch',
];
const BEFORE_ANY_WORK = ['SessionStart', 'UserPromptSubmit'];
const UNWANTED = {
  decision: 'block',
  reason: 'heeler no longer wants this run: its attempt is over, or is running already.',
};
const WITHDRAWN = { decision: 'block', reason: 'heeler has withdrawn this wake.' };
const NO_TASK =
  'this session names no task, so its edits are audited as "unknown"; set HEELER_TASK_ID, or put "Task ID: NAME" in its prompt';

type HookServices = TaskRecords &
  Environments &
  Uses<'audit' | 'bulletin' | 'channels' | 'clock' | 'logs' | 'orchestrators' | 'sessions' | 'store'>;

interface HookParams {
  payload: HookPayload;
  /** For a replayed hook: the transcript's size when the hook ran. */
  missedAt?: number;
  /** For a replayed hook: the agent's process at that time, since its pid may have been reused. */
  process?: AgentProcess | null;
}

/** Handles one hook call from a Claude Code session that heeler did not start. */
export function hook(
  services: HookServices,
  { payload, missedAt, process }: HookParams,
  call: Call,
): Promise<Output<'hook'>> {
  return services.sessions.edit(payload.session_id, async (session, isNew) => {
    const event = payload.hook_event_name;
    const mask = maskOf(services, call);
    let task = await boundTask(services, session);
    session.cwd = payload.cwd ?? call.cwd;
    session.transcript = payload.transcript_path ?? session.transcript;
    // Skip the existing transcript of a resumed conversation: it does not belong to the new task.
    if (isNew && BEFORE_ANY_WORK.includes(event)) session.offset = missedAt ?? sizeOf(payload.transcript_path);
    if (isFromPerson(payload)) await new Ingest(services, session, task, mask).transcript(missedAt);

    const when = BEFORE_ANY_WORK.includes(event) && missedAt === undefined ? 'early' : 'late';
    const job = isFromPerson(payload) ? bootstrappedJob(services.home, payload.prompt) : null;
    if (job && !(await bindScheduled(services, session, job))) return { output: UNWANTED, warning: null };
    const refusal = await bind(services, call, session, payload, when);
    if (!(await admitWake(services, payload))) return { output: WITHDRAWN, warning: null };
    if (session.task !== (task?.id ?? null)) task = await boundTask(services, session);
    const ingest = new Ingest(services, session, task, mask);
    await ingest.transcript();
    await ingest.hook(payload);
    await services.audit.flush();
    noteState(session, payload, missedAt === undefined ? await agentProcess(call.env) : process);

    const isUnknown = !task && !session.isOrchestrator && !session.isWarnedOfNoTask && /^PostTool/.test(event);
    session.isWarnedOfNoTask ||= isUnknown;
    const output = missedAt === undefined ? await answer(services, call, session, task, payload) : null;
    return { output, warning: refusal ?? (isUnknown ? NO_TASK : null) };
  });
}

export function replayMissedHooks(services: HookServices): Promise<void> {
  return replayMissed(services.home, ({ payload, env, transcriptBytes, process }) =>
    hook(services, { payload, missedAt: transcriptBytes, process }, internalCall(env)).catch((error) =>
      log(`a missed hook is lost: ${messageOf(error)}`),
    ),
  );
}

function boundTask(services: TaskRecords, { task }: Session): Promise<Task | undefined> | undefined {
  // `gc` may have deleted the task.
  return task === null ? undefined : taskIfKnown(services, task);
}

function noteState(session: Session, payload: HookPayload, process: AgentProcess | null | undefined): void {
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
  session.members = membersAfter(session.members ?? [], payload);
  if (event !== 'Notification' && event !== 'SessionEnd' && event !== 'SubagentStop')
    session.hasStopped = event === 'Stop';
  if (session.isSummoned && event === 'Stop') session.seen.background = payload.background_tasks?.length ?? 0;
  // Keep the process that cokacdir started. A user may reopen the conversation in another, which must not be killed.
  if (process && !(session.isSummoned && session.process)) session.process = process;
}

async function answer(
  services: HookServices,
  call: Call,
  session: Session,
  task: Task | undefined,
  payload: HookPayload,
): Promise<object | null> {
  const event = payload.hook_event_name;
  if (payload.agent_id || (event !== 'Stop' && !CONTEXT_EVENTS.includes(event))) return null;
  const dir = services.sessions.dirOf(session);
  const mailbox = new Mailbox(dir);
  const warnings = session.isOrchestrator ? [] : warningsDue(session.seen);
  if (warnings.length > 0) mkdirSync(dir, PRIVATE_DIRECTORY);
  for (const [name, text] of warnings) mailbox.post(name, text);
  const words = mailbox.takeUnread();

  if (event === 'UserPromptSubmit' && !task && !call.env.HEELER_TASK_ID)
    words.push(...(await noticesAtPrompt(services, session, call, isWake(payload))));
  if (event === 'Stop') words.push(...(await claimReminder(services, session, payload)));
  if (words.length === 0) return null;
  if (event !== 'Stop') return { hookSpecificOutput: { hookEventName: event, additionalContext: words.join('\n\n') } };
  Object.assign(session, { idle: false, hasStopped: false });
  return { decision: 'block', reason: words.join('\n\n') };
}
