import { existsSync } from 'node:fs';
import type { HookPayload } from '../../contract/hook.ts';
import { BadInput, required } from '../../core/errors.ts';
import { splitId } from '../../core/ids.ts';
import { claimOf, endingOf, jobOf } from '../../core/task/phase.ts';
import { runningAttempt, type Task } from '../../core/task/task.ts';
import { briefFile } from '../../execution/sessions/bootstrap-prompt.ts';
import { claimedTask, isFromPerson, namedTeam } from '../../execution/sessions/payload.ts';
import type { Session } from '../../execution/sessions/sessions.ts';
import { exclusively } from '../../platform/system/locks.ts';
import { admit, sourceOf, VAULT_LOCK } from './admission.ts';
import { type Call, taskEnvironment, taskIfKnown, teamOf } from './call.ts';
import { draftTask } from './draft.ts';
import { isNamedOrchestrator, isWake } from './roles.ts';
import type { Environments, TaskRecords, Uses } from './services.ts';
import { surveySite } from './site.ts';
import { until } from './wait.ts';

/** Limits how long a hook keeps its agent waiting while a large directory is snapshotted. */
const SNAPSHOT_TIMEOUT_MS = 2_000;

export interface Attachment {
  id: string;
  cwd: string;
  prompt: string | undefined;
  when: 'early' | 'late';
}

/** Binds the session to the task that it names, if allowed. Returns a warning for the user, or null. */
export async function bind(
  services: TaskRecords & Environments & Uses<'clock' | 'sessions' | 'store'>,
  call: Call,
  session: Session,
  payload: HookPayload,
  when: 'early' | 'late',
): Promise<string | null> {
  const { sessions, engine } = services;
  const claimed = claimedTask(payload, call.env);
  if (session.isSummoned || (claimed && splitId(claimed.id).task === session.task)) return null;
  // The user has given a new prompt to a worker whose task has ended.
  if (session.task !== null && isFromPerson(payload) && !engine.fleet.tasks.has(session.task))
    sessions.bind(session, null);
  session.isOrchestrator ||=
    isWake(payload) || (session.task === null && isNamedOrchestrator(services, call, session.cwd));
  const isOrchestrator = session.isOrchestrator && !call.env.HEELER_TASK_ID;
  // At SessionStart, wait for the prompt, which may name a task. A file or variable never replaces a binding.
  const isOutsideTurn = ['SessionStart', 'SessionEnd'].includes(payload.hook_event_name);
  const isOverruled = !claimed?.isExplicit && (session.task !== null || isOutsideTurn);
  if (!claimed || isOrchestrator || isOverruled) return null;

  try {
    const prompt = isFromPerson(payload) ? payload.prompt : undefined;
    const task = await findOrAttach(services, call, { id: claimed.id, cwd: session.cwd, prompt, when });
    const holder = await sessions.of(task.id);
    const isFree = !holder || holder.isWrittenOff;
    if (!task.spec.attached || endingOf(task) || !isFree) return null;
    if (holder) await sessions.edit(holder.id, async (old) => Object.assign(old, { task: null }));
    sessions.bind(session, task.id);
    return null;
  } catch (error) {
    if (error instanceof BadInput) return `this session is not attached: ${error.message}`;
    throw error;
  }
}

/** Binds a run that a scheduler started for the job. Refuses a second run, and one whose job has ended. */
export function bindScheduled(
  { engine, sessions, home }: Uses<'engine' | 'home' | 'sessions'>,
  session: Session,
  job: string,
): Promise<boolean> {
  return exclusively(`scheduled run ${job}`, async () => {
    const task = [...engine.fleet.busy.values()].find((each) => jobOf(each)?.id === job);
    if (!task || !existsSync(briefFile(home, job))) return false;
    const holder = await sessions.of(task.id);
    if (holder) return holder.id === session.id;
    sessions.bind(session, task.id);
    Object.assign(session, { isSummoned: true, process: null });
    await sessions.store(session);
    return true;
  });
}

/** Finds the task with that id. For an unknown id, creates an attached task in the agent's directory. */
export async function findOrAttach(
  services: TaskRecords & Environments & Uses<'clock' | 'store'>,
  call: Call,
  attachment: Attachment,
): Promise<Task> {
  const find = (): Promise<Task | undefined> => taskIfKnown(services, attachment.id);
  const known = await find();
  if (known) return known;
  const task = await exclusively(VAULT_LOCK, async () => (await find()) ?? create(services, call, attachment));
  await untilAttended(services, call, task.id, services.clock.now() + SNAPSHOT_TIMEOUT_MS);
  return task;
}

/** Waits until the task has a running attempt, or has ended. */
export function untilAttended(
  services: Uses<'clock' | 'engine'>,
  call: Call,
  id: string,
  deadline?: number,
): Promise<void> {
  const isOver = (): boolean => {
    const task = services.engine.fleet.tasks.get(id);
    return !task || (jobOf(task)?.kind === 'work' && runningAttempt(task) !== undefined && claimOf(task) === null);
  };
  return until(services, call, isOver, deadline);
}

async function create(
  services: Environments & Uses<'engine' | 'store'>,
  call: Call,
  { id, cwd, prompt, when }: Attachment,
): Promise<Task> {
  const site = await surveySite(services, cwd, taskEnvironment(services, call), []);
  const team = teamOf(services, { cwd }, namedTeam(cwd, call.env));
  // The agent is already running, so only the checks in its team's settings apply.
  const teams = Object.fromEntries(Object.entries(site.config.teams).map(([name, { checks }]) => [name, { checks }]));
  const source = sourceOf(services, call, site.git.cwd, { ...site.config, workspace: 'shared', teams });
  const entry = {
    label: '',
    id,
    team,
    agent: 'claude',
    prompt: prompt?.replaceAll('\0', '').trim().slice(0, 1_000_000) || `Attached in ${cwd}`,
  };
  const draft = draftTask(source, entry, 0, site);
  draft.task.payer = null;
  draft.task.spec.attached = when;
  return required((await admit(services, source, [draft]))[0], id);
}
