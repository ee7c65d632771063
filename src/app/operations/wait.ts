import type { Input, Output } from '../../contract/operations.ts';
import type { TaskView } from '../../contract/views.ts';
import type { Changes } from '../../core/fleet.ts';
import { stuckTasks } from '../../core/task/chain.ts';
import { hasEnded, isEscalated } from '../../core/task/phase.ts';
import { noticesOf, openStubs } from '../../platform/store/notices.ts';
import { fromMachineTime } from '../../platform/system/clock.ts';
import { type Call, findTask } from './call.ts';
import { refuseToHoldChat } from './chat.ts';
import type { TaskRecords, Uses } from './services.ts';
import { noticeView, viewsOf } from './views.ts';

/** Resolves when `isOver` is true, checked now and after each change, or at the deadline or a disconnect. */
export function until(
  { engine, clock }: Uses<'clock' | 'engine'>,
  { closed }: Call,
  isOver: (changes: Changes | null) => boolean,
  deadline?: number,
): Promise<void> {
  return new Promise((resolve) => {
    const finish = (): void => {
      stopListening();
      cancelTimer?.();
      closed.removeEventListener('abort', finish);
      resolve();
    };
    const stopListening = engine.onChange((changes) => isOver(changes) && finish());
    closed.addEventListener('abort', finish);
    const cancelTimer = deadline === undefined ? null : clock.after(deadline - clock.now() + 2, finish);
    if (closed.aborted || isOver(null)) finish();
  });
}

export function deadlineOf({ clock }: Uses<'clock'>, { deadline }: { deadline?: number }): number | undefined {
  return deadline && fromMachineTime(clock, deadline);
}

/** With `orStuck`, stops waiting for a task that cannot start until a person deals with another task. */
export function untilSettled(
  services: Uses<'clock' | 'engine'>,
  call: Call,
  ids: string[],
  deadline?: number,
  orStuck = false,
): Promise<void> {
  const { fleet } = services.engine;
  const open = new Set(ids.filter((id) => fleet.tasks.has(id)));
  const isOver = (changes: Changes | null): boolean => {
    for (const task of changes?.tasks ?? []) if (hasEnded(task)) open.delete(task.id);
    if (orStuck && (changes?.tasks.some(isEscalated) ?? true)) for (const id of stuckTasks(fleet)) open.delete(id);
    return open.size === 0;
  };
  return until(services, call, isOver, deadline);
}

/** With no ids, it covers every task that has not ended, and every ending that nobody has acknowledged. */
export async function wait(
  services: TaskRecords & Uses<'bulletin' | 'clock' | 'settings'>,
  params: Input<'wait'> & { orStuck?: boolean },
  call: Call,
): Promise<TaskView[]> {
  const isAll = params.ids.length === 0;
  const unseen = async (): Promise<string[]> =>
    (await openStubs(services.database)).flatMap(({ task_id }) => task_id ?? []);
  const named = isAll ? new Set([...services.engine.fleet.tasks.keys(), ...(await unseen())]) : params.ids;
  const tasks = await Promise.all([...named].map((id) => findTask(services, id)));
  const ids = (isAll ? tasks.sort((a, b) => a.seq - b.seq) : tasks).map(({ id }) => id);
  await refuseToHoldChat(services, call, tasks);
  await untilSettled(services, call, ids, deadlineOf(services, params), params.orStuck ?? isAll);
  await services.bulletin.untilViewsAreCurrent();
  return viewsOf(services, ids);
}

/** Waits for the tasks, and returns each with the notice of its ending. */
export async function results(
  services: TaskRecords & Uses<'bulletin' | 'clock' | 'settings'>,
  params: { ids: string[] },
  call: Call,
): Promise<Output<'results'>> {
  const withNotice = async (task: TaskView): Promise<Output<'results'>[number]> => {
    const notice = (await noticesOf(services.database, task.id)).findLast(({ kind }) => kind === task.state);
    return { task, notice: notice ? noticeView(notice) : null };
  };
  return Promise.all((await wait(services, { ...params, orStuck: params.ids.length > 1 }, call)).map(withNotice));
}
