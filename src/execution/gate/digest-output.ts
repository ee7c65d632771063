import stripAnsi from 'strip-ansi';
import { type LineKind, lineKindOf } from '../../core/text/failures.ts';
import { clip, plural, tail } from '../../core/text/format.ts';

/** Some runners list their verdicts and explain them further down, so the verdicts may not take all the room. */
const BUDGET = { whole: 12_000, head: 1_000, failures: 6_000, verdicts: 4_000, tail: 5_000 };
const LONGEST_LINE = 500;
const GAP_NOTE = 25;
const AROUND = { before: 4, after: 16 };
const FOREIGN_FRAME = /(node_modules\/|\(node:|at node:)\S*:\d+:\d+\)?$/;

interface Line {
  number: number;
  text: string;
}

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

function failuresIn(text: string): string[] {
  const kept = new Map<number, string>();
  let used = 0;
  const keep = (kind: LineKind, from: number, limit: number): void => {
    for (const line of passages(text, kind, from)) {
      if (used >= limit) return;
      if (kept.has(line.number)) continue;
      const shown = clip(line.text, LONGEST_LINE);
      kept.set(line.number, shown);
      used += shown.length + 1 + (kept.has(line.number - 1) ? 0 : GAP_NOTE);
    }
  };
  keep('verdict', 0, BUDGET.verdicts);
  // An error that was logged before the first verdict is a passing test's.
  const [firstVerdict] = kept.keys();
  keep('message', firstVerdict ?? 0, BUDGET.failures);
  keep(firstVerdict === undefined ? 'mention' : 'verdict', 0, BUDGET.failures);
  return withGaps(kept, text);
}

/** Each line of that kind, with the lines around it, as far as the nearest test that passed. */
function* passages(text: string, kind: LineKind, from: number): Generator<Line> {
  let recent: Line[] = [];
  let owed = 0;
  for (const line of linesOf(text)) {
    if (line.number < from || FOREIGN_FRAME.test(line.text.slice(-LONGEST_LINE))) continue;
    const lineKind = lineKindOf(line.text);
    if (lineKind === kind) owed = AROUND.after + 1;
    if (lineKind === 'success') [recent, owed] = [[], 0];
    else if (owed > 0) {
      yield* [...recent.splice(0), line];
      owed -= 1;
    } else if (recent.push(line) > AROUND.before) recent.shift();
  }
}

function withGaps(kept: Map<number, string>, text: string): string[] {
  const shown: string[] = [];
  let skipped = 0;
  const noteGap = (): unknown => skipped > 0 && shown.push(`[… ${plural(skipped, 'line')} left out]`);
  for (const { number } of linesOf(text)) {
    const line = kept.get(number);
    if (line === undefined) skipped += 1;
    else {
      noteGap();
      shown.push(line);
      skipped = 0;
    }
  }
  noteGap();
  return shown;
}

/** One line at a time, since millions of them at once would cost hundreds of megabytes. */
function* linesOf(whole: string): Generator<Line> {
  let number = 0;
  for (const [text] of whole.matchAll(/.+/g)) yield { number: number++, text };
}
