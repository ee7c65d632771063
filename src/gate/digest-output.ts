import stripAnsi from 'strip-ansi';
import { namesFailure } from '../core/text/failures.ts';
import { clip, tail } from '../core/text/format.ts';

const BUDGET = { whole: 12_000, head: 1_000, failures: 6_000, tail: 5_000 };
const LONGEST_LINE = 500;
const AROUND = { before: 2, after: 8 };

/** Cuts a check's output down to what an agent needs: its start, the first failures in their context, and its end. */
export function digestOutput(output: string): string {
  const text = stripAnsi(output)
    .replace(/\r+\n?/g, '\n')
    .replaceAll('\0', '')
    .trim();
  if (text.length <= BUDGET.whole) return text;
  const headEnd = text.lastIndexOf('\n', BUDGET.head) + 1;
  const tailStart = text.indexOf('\n', text.length - BUDGET.tail) + 1;
  const end = tailStart > 0 ? text.slice(tailStart) : tail(text, BUDGET.tail);
  const middle = failuresIn(text.slice(headEnd, tailStart || text.length - BUDGET.tail));
  return `${text.slice(0, headEnd)}${[...middle, end].join('\n')}`;
}

/** One line at a time, since millions of them at once would cost hundreds of megabytes. */
function failuresIn(text: string): string[] {
  const kept: string[] = [];
  const recent: string[] = [];
  let [room, skipped, owed] = [BUDGET.failures, 0, 0];
  const noteGap = (count: number): unknown => count > 0 && kept.push(`[… ${count} lines left out]`);
  for (const [line] of text.matchAll(/.+/g)) {
    if (room > 0 && namesFailure(line)) owed = AROUND.after + 1;
    if (owed === 0 || room <= 0) {
      skipped += 1;
      if (recent.push(line) > AROUND.before) recent.shift();
      continue;
    }
    noteGap(skipped - recent.length);
    for (const shown of [...recent.splice(0), line].map((each) => clip(each, LONGEST_LINE))) {
      kept.push(shown);
      room -= shown.length + 1;
    }
    [skipped, owed] = [0, owed - 1];
  }
  noteGap(skipped);
  return kept;
}
