import type { Folder, Stats } from '../folder.ts';
import { isAbout, type MarkerFile } from '../names.ts';
import type { TaskSnapshot } from '../task-snapshot.ts';

/** Files are stamped by a coarser clock than notices are. */
const CLOCK_GRAIN_MS = 20;
/** Two files that were written or copied together may be stamped in either order. */
const TOGETHER_MS = 1_000;

/** Whether `clear` acknowledges this marker, and is not left over from an earlier ending. */
export function isClearOf(clear: Stats | undefined, marker: Stats): boolean {
  return clear !== undefined && clear.mtimeMs >= marker.mtimeMs - TOGETHER_MS;
}

/** Returns the notices that the task's `.done.clear` files acknowledge, and archives files no longer needed. */
export function takeClears(folder: Folder, snapshot: TaskSnapshot): number[] {
  return folder.of(snapshot.id, 'done.clear').flatMap((file) => {
    const clear = folder.stat(file);
    if (!clear) return [];
    const done = folder.stat(folder.beside(file, 'done'));
    const seen = noticesNamed(file, snapshot).filter(
      ({ isOpen, kind, created_at }) =>
        isOpen && (clear.ctimeMs >= created_at - CLOCK_GRAIN_MS || (kind === 'done' && done && isClearOf(clear, done))),
    );
    // Keep the file while its `.done` is still being checked.
    if (seen.length === 0 && !(done && isClearOf(clear, done))) {
      if (!done) folder.remove(folder.beside(file, 'done.notified'));
      folder.archive(file);
    }
    return seen.map(({ seq }) => seq);
  });
}

/** The notices of the attempt that the file names or, if it has none, all of the task's. */
function noticesNamed(file: MarkerFile, { task, notices }: TaskSnapshot): TaskSnapshot['notices'] {
  const own = notices.filter(({ attempt }) => task && file.attempt !== null && isAbout(file, task, attempt));
  return own.length > 0 ? own : notices;
}
