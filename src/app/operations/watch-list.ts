import { setTimeout as sleep } from 'node:timers/promises';
import { Alarm } from '../../platform/system/alarm.ts';
import type { Call, Daemon } from './call.ts';
import { type ListPage, type ListParams, list } from './look.ts';
import { type TaskRow, taskRow } from './views.ts';

/** However fast the fleet changes, it is listed no more often than this. */
const SHORTEST_GAP_MS = 100;

/** A listing's pages, and then its end. */
export type WatchItem = ListPage<TaskRow> | { more: boolean };

/** Like `list`, with no more of each task than its line needs. */
export function listRows(daemon: Daemon, params: ListParams, call: Call): Promise<{ more: boolean }> {
  return list(daemon, params, call, taskRow);
}

/** Lists the tasks now and after each change, until the caller has gone. */
export async function watchList(daemon: Daemon, params: ListParams, call: Call): Promise<null> {
  const alarm = new Alarm();
  const stopListening = daemon.engine.onChange(() => alarm.ring());
  call.closed.addEventListener('abort', () => alarm.ring());
  try {
    while (!call.closed.aborted) {
      await call.send(await listRows(daemon, params, call));
      await sleep(SHORTEST_GAP_MS);
      await alarm.sleepUntil(Infinity);
    }
    return null;
  } finally {
    stopListening();
  }
}
