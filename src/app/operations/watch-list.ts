import type { Input } from '../../contract/operations.ts';
import { Alarm } from '../../platform/system/alarm.ts';
import type { Call } from './call.ts';
import { type ListPage, list } from './look.ts';
import type { TaskRecords, Uses } from './services.ts';
import { type TaskRow, taskRow } from './views.ts';

/** However fast the fleet changes, it is listed no more often than this. */
const SHORTEST_GAP_MS = 100;

/** A listing's pages, and then its end. */
export type WatchItem = ListPage<TaskRow> | { more: boolean };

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
