import { BadInput } from '../../core/errors.ts';
import { splitId } from '../../core/ids.ts';
import { hasEnded, stateOf, TASK_STATES, type TaskState } from '../../core/task/phase.ts';
import type { Task } from '../../core/task/task.ts';
import { nextStep } from '../../core/text/notices.ts';
import { report as reportOf } from '../../core/text/report.ts';
import { searchTasks } from '../../platform/store/browse.ts';
import { noticesOf } from '../../platform/store/notices.ts';
import type { LogEntry } from '../../platform/store/task-logs.ts';
import { journalOf, promptOf, tasksWithDeaths } from '../../platform/store/tasks.ts';
import { maskShapes } from '../../platform/system/secrets.ts';
import { type Call, type Daemon, findTask } from './call.ts';
import type { Live } from './integrations.ts';
import { liveOf } from './live.ts';
import {
  type AttemptView,
  attemptView,
  iso,
  type NoticeView,
  noticeView,
  type TaskView,
  type taskRow,
  taskView,
} from './views.ts';
import { untilSettled } from './wait.ts';

const PAGE = 100;
const LARGEST_BACKLOG = 16 * 1024 * 1024;
const STATES = [...TASK_STATES];

export interface ListParams {
  states?: string[];
  team?: string;
  /** How many of the tasks that are done or cancelled to list, the newest. All others are always listed. */
  finished?: number;
}

/** Sends pages of tasks, newest first. Returns whether any were left out. */
export async function list(
  { engine, database }: Daemon,
  { states = STATES, team, finished = Infinity }: ListParams,
  call: Call,
  viewOf: typeof taskView | typeof taskRow = taskView,
): Promise<{ more: boolean }> {
  const unknown = states.find((state) => !STATES.includes(state as TaskState));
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
      const page = await searchTasks(database, { states: stored, team, beforeSeq }, Math.min(PAGE, left + 1));
      await send(page.slice(0, left));
      if (page.length > left || page.length < PAGE) return page.length > left;
      [left, beforeSeq] = [left - page.length, (page.at(-1) as Task).seq];
    }
    return false;
  };
  // A task that ends meanwhile is sent twice and never missed. The later copy is the newer.
  await send([...engine.fleet.tasks.values()].filter(({ spec }) => team === undefined || spec.team === team));
  if (states.includes('escalated')) await sendStored(['escalated'], Infinity);
  const closed = STATES.filter((state) => (state === 'done' || state === 'cancelled') && states.includes(state));
  return { more: closed.length > 0 && (await sendStored(closed, finished)) };
}

export type ListPage<View = TaskView> = { seq: number; view: View }[];

export interface TaskDetail extends TaskView {
  prompt: string;
  history: { at: string; text: string }[];
  notices: NoticeView[];
  /** The running agent, if there is one. */
  live: Live | null;
  next: string | null;
}

/** Refuses the id of an attempt that there never was, and will not be. */
export async function findWithAttempt(daemon: Daemon, id: string): Promise<Task> {
  const task = await findTask(daemon, id);
  const { attempt } = splitId(id);
  if (attempt !== null && hasEnded(task) && !task.attempts.some(({ number }) => number === attempt))
    throw new BadInput(`${task.id} has no attempt ${attempt}`);
  return task;
}

export async function show(daemon: Daemon, { id }: { id: string }): Promise<TaskDetail> {
  const { engine, database } = daemon;
  const task = await findWithAttempt(daemon, id);
  return {
    ...taskView(task, engine.fleet, engine.context()),
    prompt: await promptOf(database, task.id),
    history: (await journalOf(database, task.id)).map(({ at, text }) => ({ at: iso(at), text })),
    notices: (await noticesOf(database, task.id)).map(noticeView),
    live: await liveOf(daemon, task),
    next: stateOf(task) === 'done' || stateOf(task) === 'escalated' ? nextStep(task) : null,
  };
}

/** Sends the entries later than `after`. With `follow`, it goes on until the task has ended. */
export async function logs(
  daemon: Daemon,
  params: { id: string; after: number; follow: boolean },
  call: Call,
): Promise<null> {
  const task = await findWithAttempt(daemon, params.id);
  const isOneAttempt = splitId(params.id).attempt !== null;
  const send = (entries: LogEntry[]): Promise<void> =>
    call.send(entries.filter(({ at, source }) => at > params.after && (!isOneAttempt || source === params.id)));
  if (!params.follow) await send(await daemon.logs.read(task.id));
  else {
    // A reader that cannot keep up misses entries, and costs no memory.
    const onEntries = (entries: LogEntry[]): unknown => call.backlog() < LARGEST_BACKLOG && send(entries);
    await daemon.logs.follow(task.id, onEntries, untilSettled(daemon, call, [task.id]));
  }
  return null;
}

export interface DeathView extends AttemptView {
  task_id: string;
  role: 'worker' | 'reviewer';
  team: string | null;
}

/** The latest deaths, oldest first. */
export async function deaths(daemon: Daemon, { id, limit }: { id?: string; limit: number }): Promise<DeathView[]> {
  const tasks = id === undefined ? await tasksWithDeaths(daemon.database, limit) : [await findTask(daemon, id)];
  return tasks
    .flatMap((task) => task.attempts.filter(({ death }) => death).map((attempt) => ({ task, attempt })))
    .sort((a, b) => (a.attempt.endedAt ?? 0) - (b.attempt.endedAt ?? 0))
    .slice(-limit)
    .map(({ task, attempt }) => ({
      task_id: task.id,
      ...attemptView(task, attempt),
      role: attempt.role,
      team: task.spec.team,
    }));
}

export async function report(daemon: Daemon, { id }: { id: string }): Promise<{ id: string; report: string }> {
  const task = await findTask(daemon, id);
  return { id: task.id, report: maskShapes(reportOf(task)) };
}
