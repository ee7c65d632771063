import type { Input, Output } from '../../contract/operations.ts';
import type { DeathView, TaskDetail, TaskView } from '../../contract/views.ts';
import { BadInput } from '../../core/errors.ts';
import { reviewName, splitId } from '../../core/ids.ts';
import { hasDied } from '../../core/task/outcome.ts';
import { hasEnded, stateOf, TASK_STATES, type TaskState } from '../../core/task/phase.ts';
import type { Task } from '../../core/task/task.ts';
import { nextStep } from '../../core/text/notices.ts';
import { report as reportOf } from '../../core/text/report.ts';
import { Layout } from '../../platform/config/marker-layout.ts';
import { accountOf } from '../../platform/config/team-report.ts';
import { searchTasks } from '../../platform/store/browse.ts';
import { noticesOf } from '../../platform/store/notices.ts';
import type { LogEntry } from '../../platform/store/task-logs.ts';
import { journalOf, promptOf, tasksWithDeaths } from '../../platform/store/tasks.ts';
import { maskShapes } from '../../platform/system/secrets.ts';
import { attemptNamed, type Call, findTask, maskOf, teamOf } from './call.ts';
import { refuseToHoldChat } from './chat.ts';
import { liveOf } from './live.ts';
import { choicesOf } from './overview/choices.ts';
import { repoNamed } from './repos.ts';
import type { Environments, TaskRecords, Uses } from './services.ts';
import { attemptView, iso, noticeView, type taskRow, taskView } from './views.ts';
import { untilSettled } from './wait.ts';

const PAGE = 100;
const LARGEST_BACKLOG = 16 * 1024 * 1024;
const STATES = [...TASK_STATES];

/** Sends pages of tasks, newest first. Returns whether any were left out. */
export async function list(
  services: TaskRecords & Uses<'settings'>,
  { states = STATES, team: name, repo: repoName, finished = Infinity }: Input<'list'>,
  call: Call,
  viewOf: typeof taskView | typeof taskRow = taskView,
): Promise<{ more: boolean }> {
  const { engine, database } = services;
  const team = teamOf(services, call, name);
  const repo = await repoNamed(services, call, repoName);
  const unknown = states.find((state) => !STATES.some((known) => known === state));
  if (unknown !== undefined) throw new BadInput(`"${unknown}" is not a state; they are ${STATES.join(', ')}`);
  const context = engine.context();
  const send = (tasks: Task[]): Promise<void> =>
    call.send(
      tasks
        .map((task) => ({ seq: task.seq, view: viewOf(task, engine.fleet, context) }))
        .filter(({ view }) => states.includes(view.state)),
    );
  const sendStored = async (stored: TaskState[], most: number): Promise<boolean> => {
    for (let [left, beforeSeq] = [most, Number.MAX_SAFE_INTEGER]; !call.closed.aborted; ) {
      const page = await searchTasks(database, { states: stored, team, repo, beforeSeq }, Math.min(PAGE, left + 1));
      await send(page.slice(0, left));
      if (page.length > left || page.length < PAGE) return page.length > left;
      [left, beforeSeq] = [left - page.length, page.at(-1)?.seq ?? 0];
    }
    return false;
  };
  // Live tasks go first, so one that ends meanwhile is sent twice instead of being missed.
  await send(
    [...engine.fleet.tasks.values()].filter(
      ({ spec }) => (team === undefined || spec.team === team) && (repo === undefined || spec.checkout === repo),
    ),
  );
  if (states.includes('escalated')) await sendStored(['escalated'], Infinity);
  const closed = STATES.filter((state) => (state === 'done' || state === 'cancelled') && states.includes(state));
  return { more: closed.length > 0 && (await sendStored(closed, finished)) };
}

export type ListPage<View = TaskView> = { seq: number; view: View }[];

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
  const { engine, database } = services;
  const task = await findWithAttempt(services, id);
  return {
    ...taskView(task, engine.fleet, engine.context()),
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
