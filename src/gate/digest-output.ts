import stripAnsi from 'strip-ansi';
import { namesFailure } from '../core/text/failures.ts';
import { clip } from '../core/text/format.ts';

const BUDGET = { whole: 12_000, head: 1_000, failures: 6_000, tail: 5_000 };
/** Of a flood, only this many characters at each end are searched, since each line costs memory. */
const SEARCHED = 4_000_000;
const LONGEST_LINE = 500;
const AROUND = { before: 2, after: 8 };

/** Cuts a check's output down to what an agent needs: its start, the first failures in their context, and its end. */
export function digestOutput(output: string): string {
  const searched =
    output.length > 2 * SEARCHED ? `${output.slice(0, SEARCHED)}\n[…]\n${output.slice(-SEARCHED)}` : output;
  const text = stripAnsi(searched).replace(/\r+\n/g, '\n').replaceAll('\0', '').trim();
  if (text.length <= BUDGET.whole) return text;

  const lines = text.split(/[\r\n]/);
  const kept = new Map<number, string>();
  const keep = (indexes: Iterable<number>, budget: number): void => {
    let left = budget;
    for (const index of indexes) {
      if (left <= 0) break;
      const line = lines[index];
      if (line === undefined || kept.has(index)) continue;
      kept.set(index, clip(line, LONGEST_LINE));
      left -= Math.min(line.length, LONGEST_LINE) + 1;
    }
  };
  keep(lines.keys(), BUDGET.head);
  keep(backwards(lines.length), BUDGET.tail);
  keep(aroundFailures(lines), BUDGET.failures);

  const indexes = [...kept.keys()].sort((a, b) => a - b);
  return indexes
    .map((index, position) => {
      const skipped = index - (indexes[position - 1] ?? -1) - 1;
      return `${skipped > 0 ? `[… ${skipped} lines left out]\n` : ''}${kept.get(index)}`;
    })
    .join('\n');
}

function* backwards(length: number): Generator<number> {
  for (let index = length - 1; index >= 0; index--) yield index;
}

function* aroundFailures(lines: string[]): Generator<number> {
  for (const [index, line] of lines.entries()) {
    if (!namesFailure(line)) continue;
    for (let near = index - AROUND.before; near <= index + AROUND.after; near++) yield near;
  }
}
