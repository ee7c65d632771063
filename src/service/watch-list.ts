import { setTimeout as sleep } from 'node:timers/promises';
import { Alarm } from '../system/alarm.ts';
import type { Call, Daemon } from './call.ts';
import { type ListPage, type ListParams, list } from './look.ts';

/** However fast the fleet changes, it is listed no more often than this. */
const SHORTEST_GAP_MS = 100;

/** A listing's pages, and then its end. */
export type WatchItem = ListPage | { more: boolean };

/** Lists the tasks now and after each change, until the caller has gone. */
export async function watchList(daemon: Daemon, params: ListParams, call: Call): Promise<null> {
  const alarm = new Alarm();
  const stopListening = daemon.engine.onChange(() => alarm.ring());
  call.closed.addEventListener('abort', () => alarm.ring());
  try {
    while (!call.closed.aborted) {
      await call.send(await list(daemon, params, call));
      await sleep(SHORTEST_GAP_MS);
      await alarm.sleepUntil(Infinity);
    }
    return null;
  } finally {
    stopListening();
  }
}
