import type { Changes } from '../../core/fleet.ts';
import { stuckTasks } from '../../core/task/chain.ts';
import { hasEnded, isEscalated } from '../../core/task/phase.ts';
import { noticesOf, openStubs } from '../../platform/store/notices.ts';
import { type Call, type Daemon, findTask } from './call.ts';
import { type NoticeView, noticeView, type TaskView, taskView } from './views.ts';

/** Resolves when `isOver` says so, asking it now and after each change. It also resolves when the time is up. */
export function until(
  { engine }: Daemon,
  { closed }: Call,
  isOver: (changes: Changes | null) => boolean,
  deadline?: number,
): Promise<void> {
  return new Promise((resolve) => {
    let timer: NodeJS.Timeout | undefined;
    const finish = (): void => {
      stopListening();
      clearTimeout(timer);
      closed.removeEventListener('abort', finish);
      resolve();
    };
    const stopListening = engine.onChange((changes) => isOver(changes) && finish());
    closed.addEventListener('abort', finish);
    // A timer beyond 24 days would fire at once.
    if (deadline !== undefined) timer = setTimeout(finish, Math.min(deadline - Date.now() + 2, 2 ** 31 - 1));
    if (closed.aborted || isOver(null)) finish();
  });
}

/** With `orStuck`, a task counts as settled when it cannot start until a person has dealt with another. */
export function untilSettled(
  daemon: Daemon,
  call: Call,
  ids: string[],
  deadline?: number,
  orStuck = false,
): Promise<void> {
  const { fleet } = daemon.engine;
  const open = new Set(ids.filter((id) => fleet.tasks.has(id)));
  const isOver = (changes: Changes | null): boolean => {
    for (const task of changes?.tasks ?? []) if (hasEnded(task)) open.delete(task.id);
    if (orStuck && (changes?.tasks.some(isEscalated) ?? true)) for (const id of stuckTasks(fleet)) open.delete(id);
    return open.size === 0;
  };
  return until(daemon, call, isOver, deadline);
}

export async function viewsOf(daemon: Daemon, ids: string[]): Promise<TaskView[]> {
  const context = daemon.engine.context();
  return Promise.all(ids.map(async (id) => taskView(await findTask(daemon, id), daemon.engine.fleet, context)));
}

/** With no ids, it covers every task that has not ended, and every ending that nobody has acknowledged. */
export async function wait(
  daemon: Daemon,
  params: { ids: string[]; deadline?: number; orStuck?: boolean },
  call: Call,
): Promise<TaskView[]> {
  const isAll = params.ids.length === 0;
  const unseen = async (): Promise<string[]> =>
    (await openStubs(daemon.database)).flatMap(({ task_id }) => task_id ?? []);
  const named = isAll ? new Set([...daemon.engine.fleet.tasks.keys(), ...(await unseen())]) : params.ids;
  const tasks = await Promise.all([...named].map((id) => findTask(daemon, id)));
  const ids = (isAll ? tasks.sort((a, b) => a.seq - b.seq) : tasks).map(({ id }) => id);
  await untilSettled(daemon, call, ids, params.deadline, params.orStuck ?? isAll);
  await daemon.bulletin.untilViewsAreCurrent();
  return viewsOf(daemon, ids);
}

export interface Result {
  task: TaskView;
  notice: NoticeView | null;
}

/** Waits for the tasks, and returns each with the notice of its ending. */
export async function results(daemon: Daemon, params: { ids: string[] }, call: Call): Promise<Result[]> {
  const withNotice = async (task: TaskView): Promise<Result> => {
    const notice = (await noticesOf(daemon.database, task.id)).findLast(({ kind }) => kind === task.state);
    return { task, notice: notice ? noticeView(notice) : null };
  };
  return Promise.all((await wait(daemon, { ...params, orStuck: params.ids.length > 1 }, call)).map(withNotice));
}
