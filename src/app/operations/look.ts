import type { Input, Output } from '../../contract/operations.ts';
import type { DeathView, TaskDetail } from '../../contract/views.ts';
import { BadInput } from '../../core/errors.ts';
import { reviewName, splitId } from '../../core/ids.ts';
import { hasDied } from '../../core/task/outcome.ts';
import { hasEnded, stateOf } from '../../core/task/phase.ts';
import type { Task } from '../../core/task/task.ts';
import { nextStep } from '../../core/text/notices.ts';
import { report as reportOf } from '../../core/text/report.ts';
import { Layout } from '../../platform/config/marker-layout.ts';
import { accountOf } from '../../platform/config/team-report.ts';
import { noticesOf } from '../../platform/store/notices.ts';
import type { LogEntry } from '../../platform/store/task-logs.ts';
import { journalOf, promptOf, tasksWithDeaths } from '../../platform/store/tasks.ts';
import { maskShapes } from '../../platform/system/secrets.ts';
import { attemptNamed, type Call, findTask, maskOf } from './call.ts';
import { refuseToHoldChat } from './chat.ts';
import { liveOf } from './live.ts';
import { choicesOf } from './overview/choices.ts';
import type { Environments, TaskRecords, Uses } from './services.ts';
import { attemptView, iso, noticeView, viewer } from './views.ts';
import { untilSettled } from './wait.ts';

const LARGEST_BACKLOG = 16 * 1024 * 1024;

/** Finds the task, and refuses an attempt number that an ended task never had. */
export async function findWithAttempt(services: TaskRecords, id: string): Promise<Task> {
  const task = await findTask(services, id);
  const { attempt } = splitId(id);
  if (attempt !== null && hasEnded(task) && !task.attempts.some(({ number }) => number === attempt))
    throw new BadInput(`${task.id} has no attempt ${attempt}`);
  return task;
}

export async function show(
  services: TaskRecords & Uses<'hosts' | 'watches'>,
  { id }: { id: string },
): Promise<TaskDetail> {
  const { database } = services;
  const task = await findWithAttempt(services, id);
  return {
    ...viewer(services)(task),
    prompt: await promptOf(database, task.id),
    history: (await journalOf(database, task.id)).map(({ at, text }) => ({ at: iso(at), text })),
    notices: (await noticesOf(database, task.id)).map(noticeView),
    live: await liveOf(services, task),
    choices: choicesOf(task),
    next: stateOf(task) === 'done' || stateOf(task) === 'escalated' ? nextStep(task) : null,
  };
}

export async function logs(
  services: TaskRecords & Uses<'clock' | 'logs' | 'settings'>,
  params: Input<'logs'>,
  call: Call,
): Promise<null> {
  const task = await findWithAttempt(services, params.id);
  const attempt = attemptNamed(task.id, params.id);
  const only = attempt && (params.review ? reviewName(attempt) : attempt);
  const send = (entries: LogEntry[]): Promise<void> =>
    call.send(entries.filter(({ at, source }) => at > params.after && (!only || source === only)));
  if (!params.follow) await send(await services.logs.read(task.id));
  else {
    await refuseToHoldChat(services, call, [task]);
    // Drop entries for a slow reader instead of buffering them without limit.
    const onEntries = (entries: LogEntry[]): unknown => call.backlog() < LARGEST_BACKLOG && send(entries);
    await services.logs.follow(task.id, onEntries, untilSettled(services, call, [task.id]));
  }
  return null;
}

export async function deaths(services: TaskRecords, { id, limit }: Input<'deaths'>): Promise<DeathView[]> {
  const tasks = id === undefined ? await tasksWithDeaths(services.database, limit) : [await findTask(services, id)];
  return tasks
    .flatMap((task) => task.attempts.filter(hasDied).map((attempt) => ({ task, attempt })))
    .sort((a, b) => (a.attempt.endedAt ?? 0) - (b.attempt.endedAt ?? 0))
    .slice(-limit)
    .map(({ task, attempt }) => ({
      task_id: task.id,
      ...attemptView(task, attempt),
      role: attempt.role,
      team: task.spec.team,
    }));
}

export async function report(
  services: TaskRecords & Environments,
  { id }: { id: string },
  call: Call,
): Promise<Output<'report'>> {
  const task = await findTask(services, id);
  const layout = Layout.of(services.home, services.settings.current(null));
  const summary = maskOf(services, call, task.id)(accountOf(layout, task));
  return { id: task.id, report: maskShapes(reportOf({ ...task, summary })) };
}
