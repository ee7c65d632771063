import type { LogEntry } from '../../platform/store/task-logs.ts';
import type { Client } from '../socket/client.ts';
import { WAIT_FOR_DAEMON } from './session.ts';

/** Hands on a task's log. After a new daemon has taken over, it goes on from the last entry that it saw. */
export async function readLog(
  client: Client,
  id: string,
  follow: boolean,
  onEntries: (entries: LogEntry[]) => void,
): Promise<void> {
  const params = { id, follow, after: 0 };
  await client.call('logs', params, {
    ...WAIT_FOR_DAEMON,
    onItem(entries: LogEntry[]) {
      params.after = entries.at(-1)?.at ?? params.after;
      if (entries.length > 0) onEntries(entries);
    },
  });
}
