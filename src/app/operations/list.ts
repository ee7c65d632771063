import { setImmediate as nextTurn } from 'node:timers/promises';
import type { Input } from '../../contract/operations.ts';
import type { TaskView } from '../../contract/views.ts';
import { BadInput } from '../../core/errors.ts';
import { TASK_STATES, type TaskState } from '../../core/task/phase.ts';
import { type Filter, seqBeyondNewest, taskRowsAfter } from '../../platform/store/browse.ts';
import { Alarm } from '../../platform/system/alarm.ts';
import { type Call, teamOf } from './call.ts';
import { repoNamed } from './repos.ts';
import type { TaskRecords, Uses } from './services.ts';
import { storedStates, type TaskRow, taskRow, taskView } from './views.ts';

const PAGE = 100;
/** However fast the fleet changes, it is listed no more often than this. */
const SHORTEST_GAP_MS = 100;

export type ListPage<View = TaskView> = { seq: number; view: View }[];

/** A listing's pages, and then its end. */
export type WatchItem = ListPage<TaskRow> | { more: boolean };

/** Sends pages of tasks, oldest first, as fast as the caller takes them. Returns whether any were left out. */
export async function list(
  services: TaskRecords & Uses<'settings'>,
  params: Input<'list'>,
  call: Call,
  viewOf: typeof taskView | typeof taskRow = taskView,
): Promise<{ more: boolean }> {
  const { engine, database } = services;
  const wanted = params.states?.map(stateNamed);
  const place = { team: teamOf(services, call, params.team), repo: await repoNamed(services, call, params.repo) };
  const context = engine.context();
  let after = params.after ?? Number.MIN_SAFE_INTEGER;
  const sendAll = async (filter: Filter): Promise<void> => {
    while (!call.closed.aborted) {
      const rows = await taskRowsAfter(database, { ...place, ...filter }, after, PAGE);
      const page = rows.map(({ id, seq, body }) => ({
        seq,
        view: viewOf(engine.fleet.tasks.get(id) ?? JSON.parse(body), engine.fleet, context),
      }));
      await call.send(page.filter(({ view }) => wanted?.includes(view.state) ?? true));
      after = rows.at(-1)?.seq ?? after;
      if (rows.length < PAGE) return;
      // Neither SQLite nor a fast reader causes a wait, so nothing else would get a turn.
      await nextTurn();
    }
  };

  const states = wanted && storedStates(wanted);
  const finished = (states ?? TASK_STATES).filter(isFinished);
  const leftOut = params.finished && (await seqBeyondNewest(database, { ...place, states: finished }, params.finished));
  if (leftOut !== undefined) {
    await sendAll({ states: (states ?? TASK_STATES).filter((state) => !isFinished(state)), beforeSeq: leftOut + 1 });
    after = Math.max(after, leftOut);
  }
  await sendAll({ states });
  return { more: leftOut !== undefined };
}

function stateNamed(name: string): TaskState {
  const state = TASK_STATES.find((known) => known === name);
  if (!state) throw new BadInput(`"${name}" is not a state; they are ${TASK_STATES.join(', ')}`);
  return state;
}

function isFinished(state: TaskState): boolean {
  return state === 'done' || state === 'cancelled';
}

/** Like `list`, with no more of each task than its line needs. */
export function listRows(
  services: TaskRecords & Uses<'settings'>,
  params: Input<'list'>,
  call: Call,
): Promise<{ more: boolean }> {
  return list(services, params, call, taskRow);
}

/** Lists the tasks now and after each change, until the caller has gone. */
export async function watchList(
  services: TaskRecords & Uses<'clock' | 'settings'>,
  params: Input<'list'>,
  call: Call,
): Promise<null> {
  const alarm = new Alarm(services.clock);
  const stopListening = services.engine.onChange(() => alarm.ring());
  call.closed.addEventListener('abort', () => alarm.ring());
  try {
    while (!call.closed.aborted) {
      await call.send(await listRows(services, params, call));
      await services.clock.sleep(SHORTEST_GAP_MS);
      await alarm.sleepUntil(Infinity);
    }
    return null;
  } finally {
    stopListening();
  }
}
