import type { Input, Output } from '../../../contract/operations.ts';
import { required } from '../../../core/errors.ts';
import type { Resources } from '../../../execution/jobs/context.ts';
import type { LogEntry } from '../../../platform/store/task-logs.ts';
import type { Call } from '../call.ts';
import { diff } from '../diff.ts';
import { logs } from '../look.ts';
import type { TaskRecords, Uses } from '../services.ts';
import { logView } from '../views.ts';

/** The most that the dashboard can render without freezing. */
const ROOM = { logCharacters: 256 * 1024, diffCharacters: 2 * 1024 * 1024 };

/** The latest entries before that time, oldest first. */
export async function logPage(
  services: TaskRecords & Uses<'clock' | 'logs' | 'settings'>,
  { id, review, before = Infinity, limit }: Input<'logPage'>,
  call: Call,
): Promise<Output<'logPage'>> {
  const batches: LogEntry[][] = [];
  const send = async (batch: unknown): Promise<void> => void batches.push(batch as LogEntry[]);
  await logs(services, { id, review, after: 0, follow: false }, { ...call, send });
  const all = batches.flat().filter(({ at }) => at < before);
  const entries: LogEntry[] = [];
  for (let room = ROOM.logCharacters; room > 0 && entries.length < limit && all.length > 0; ) {
    const entry = required(all.pop(), 'a log entry');
    entries.unshift(entry);
    room -= entry.text.length;
  }
  return { entries: entries.map(logView), more: all.length > 0 };
}

/** A long diff is cut at the end of a line. */
export async function diffStart(
  services: Resources & Uses<'engine' | 'hosts'>,
  { id: given, path, old_path }: Input<'diffStart'>,
  call: Call,
): Promise<Output<'diffStart'>> {
  const paths = [path, old_path].filter((name) => name !== undefined);
  const { id, diff: whole, masked } = await diff(services, { id: given, paths }, call);
  const truncated = whole.length > ROOM.diffCharacters;
  return {
    id,
    diff: truncated ? whole.slice(0, whole.lastIndexOf('\n', ROOM.diffCharacters) + 1) : whole,
    truncated,
    masked,
  };
}
