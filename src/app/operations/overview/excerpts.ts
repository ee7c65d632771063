import type { LogEntry } from '../../../platform/store/task-logs.ts';
import type { Call, Daemon } from '../call.ts';
import { diff } from '../diff.ts';
import { logs } from '../look.ts';

/** What a page takes in without a pause. */
const ROOM = { logCharacters: 256 * 1024, diffCharacters: 2 * 1024 * 1024 };

export interface LogPage {
  entries: LogEntry[];
  /** There are earlier ones. */
  more: boolean;
}

/** The latest entries before that time, oldest first. */
export async function logPage(
  daemon: Daemon,
  { id, before = Infinity, limit }: { id: string; before?: number; limit: number },
  call: Call,
): Promise<LogPage> {
  const batches: LogEntry[][] = [];
  const send = async (batch: unknown): Promise<void> => void batches.push(batch as LogEntry[]);
  await logs(daemon, { id, after: 0, follow: false }, { ...call, send });
  const all = batches.flat().filter(({ at }) => at < before);
  const entries: LogEntry[] = [];
  for (let room = ROOM.logCharacters; room > 0 && entries.length < limit && all.length > 0; ) {
    entries.unshift(all.pop() as LogEntry);
    room -= entries[0]?.text.length ?? 0;
  }
  return { entries, more: all.length > 0 };
}

/** A long diff is cut at the end of a line. */
export async function diffStart(
  daemon: Daemon,
  params: { id: string },
  call: Call,
): Promise<{ id: string; diff: string; truncated: boolean }> {
  const { id, diff: whole } = await diff(daemon, params, call);
  const truncated = whole.length > ROOM.diffCharacters;
  return { id, diff: truncated ? whole.slice(0, whole.lastIndexOf('\n', ROOM.diffCharacters) + 1) : whole, truncated };
}
