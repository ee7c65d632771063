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
