import type { ToolCall } from '../watchdog/signal.ts';
import { type Activity, type Attempt, type Task, workersOf } from './task.ts';

/** Stands for the files of a call that does not name them, such as a script. */
export const UNNAMED = '';
/** `heeler done` counts as writing a marker. */
export const CLAIM = '/heeler.done';

const MOST_WRITES = 200;
const READING_TOOLS = /^(Read|Grep|Glob|LS|TodoWrite|WebFetch|WebSearch|read_file|list_directory|glob|grep_search)$/;
const MARKER = /\.(done|escalate)$/i;
const MARKER_FOLDER = /(^|\/)events\/?$/;

/** Adds what the call may write to the activity. */
export function noteWrites(activity: Activity, { tool, edits, writes }: ToolCall): void {
  const paths = writes ?? (READING_TOOLS.test(tool) ? [] : [edits ?? UNNAMED]);
  const all = [...new Set([...(activity.writes ?? []), ...paths])];
  activity.writes = all.length > MOST_WRITES ? [...all.slice(0, MOST_WRITES), UNNAMED] : all;
}

/** What the task's workers may have written, other than marker files. */
export function writesOf(task: Task): string[] {
  return [...new Set(workersOf(task).flatMap(writesOfAttempt))].filter(
    (path) => !MARKER.test(path) && !MARKER_FOLDER.test(path),
  );
}

/** Whether a call has claimed completion. */
export function showsClaim({ writes = [] }: Activity): boolean {
  return writes.some((path) => MARKER.test(path));
}

function writesOfAttempt({ activity }: Attempt): string[] {
  const madeNoCall = activity && activity.models.length > 0 && Object.keys(activity.callsByTool).length === 0;
  return activity?.writes ?? (madeNoCall ? [] : [UNNAMED]);
}
