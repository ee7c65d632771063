import { clip, oneLine } from '../../core/text/format.ts';
import type { LogEntry } from '../../platform/store/task-logs.ts';

const LINES_OF_A_COMMAND = 10;

/** Shortens a task's log for someone who watches it. A test suite prints thousands of lines, which would bury the rest. */
export function abridger(task: string): (entry: LogEntry) => LogEntry[] {
  let [command, seen] = ['', 0];
  return (entry) => {
    const { source, kind, text } = entry;
    if (kind === 'result') return [];
    if (source !== command) [command, seen] = [source, 0];
    if (kind !== 'output') return [{ ...entry, text: oneLine(text, 200) }];
    if (source.startsWith(`${task}.`)) return [{ ...entry, text: clip(text, 2_000) }];

    if (seen > LINES_OF_A_COMMAND) return [];
    const lines = text.split(/[\r\n]/).filter((line) => line.trim());
    const shown = lines.slice(0, LINES_OF_A_COMMAND - seen).map((line) => clip(line, 200));
    seen += lines.length;
    if (seen > LINES_OF_A_COMMAND) shown.push(`… \`heeler logs ${task}\` has the rest`);
    return shown.length > 0 ? [{ ...entry, text: shown.join('\n') }] : [];
  };
}
