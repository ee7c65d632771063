import { clip, tail } from './format.ts';

/**
 * What a line of a check's output says. Passing tests log errors and have "error" in their names, so a runner's
 * `verdict` counts for more than an error's `message`, and that for more than a `mention`.
 */
export type LineKind = 'success' | 'verdict' | 'message' | 'mention';

const LINE_KINDS: [LineKind, RegExp][] = [
  ['success', /^\s*([✓✔√]|ok\b|(--- )?PASS|not ok .*# TODO)|(\.\.\. ok|PASSED)\b|\b0 (failed|errors?)\b/],
  ['verdict', /\bnot ok \d|(^|\s)FAIL(ED|URE)?([\s:!]|$)|[✗✕✖]|^\s*(×|● (?!Console)|[1-9]\d* failing$)/],
  [
    'message',
    /(?<!except )\b\w*(Error|Exception)( \[\w+\])?:|\b(error|ERROR)(:(?! \|-$)|\]|\[E\d| TS\d| {2})|^E {3}|\bpanic(:|ked at)|^Traceback /,
  ],
  ['mention', /\b(FAIL(ED|URE)?|ERROR|[A-Za-z]*Error|error|not ok|panic(ked)?|[Aa]ssert(ion)?|[Ee]xpected|failed)\b/],
];

export function lineKindOf(line: string): LineKind | undefined {
  const start = line.slice(0, 500);
  return LINE_KINDS.find(([, words]) => words.test(start))?.[0];
}

/** A few lines for a notice: the first that tell of a failure, and the last. */
export function excerpt(output: string): string {
  const lines = output.trim().split('\n');
  const body = lines.length > 6 ? lines.slice(0, -1).map((line) => line.trim()) : [];
  const among = (some: string[], ...kinds: (LineKind | undefined)[]): string[] =>
    some.filter((line) => kinds.includes(lineKindOf(line)));
  const [verdict] = among(body, 'verdict');
  const plain = among(body.slice(verdict ? body.indexOf(verdict) : 0), 'verdict', 'message');
  const failures = [...new Set(plain.length > 0 ? plain : among(body, 'mention'))].slice(0, 5);
  if (failures.length === 0) return tail(output.trim(), 500);
  return [...failures, lines.at(-1) ?? ''].map((line) => clip(line.trim(), 140)).join('\n');
}
