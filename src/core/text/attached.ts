import type { Activity } from '../task/task.ts';
import { listed } from './format.ts';

function tally(counts: Record<string, number>): string {
  const sorted = Object.entries(counts).sort(([, a], [, b]) => b - a);
  return (
    listed(
      sorted.map(([name, count]) => `${name} ${count}`),
      15,
    ) || 'none'
  );
}

/** For an attached agent that stops without having claimed to be finished. */
export function stopReminder(task: string, { callsByTool, editsByFile }: Activity): string {
  return [
    `heeler: you have not claimed completion of ${task}. If it is finished, run \`heeler done\`, which checks the work and prints the result. If you need a decision, run \`heeler blocked "your question"\`. If you are waiting for your person, just stop again.`,
    `Calls by tool: ${tally(callsByTool)}.`,
    `Edits by file: ${tally(editsByFile)}.`,
  ].join('\n');
}

/** Tells a scheduled run how it reports, where marker files are on. */
export function markerRule(report: string, done: string): string {
  return `Write your report to ${report}. When all is finished, create ${done} as your last step: heeler checks the work at once. Without that file, the task is not done.`;
}

/** For a scheduled run that stops without its marker. */
export const MARKER_REMINDER =
  'heeler: you have not claimed completion. If the task is finished, write your report and create its .done file, or run `heeler done`. If it is not, go on with it. If you need a decision, run `heeler blocked "your question"`. If you stop again without these, the task goes to a person as unfinished.';
