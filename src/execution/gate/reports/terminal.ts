import { parseJson } from '../../../platform/system/text.ts';
import type { Tally } from './tally.ts';

// What runners print for people: Node, Jest, Vitest, Mocha, AVA, pytest, unittest, Go, Cargo, Maven and RSpec.

const PASSED =
  /^\s*[✓✔√] (?<a>.+?)(?: \([\d.]+ ?m?s\)| \d+ms)?$|^test (?<b>.+?)(?: \(line \d+\))? \.\.\. ok$|^\s*--- PASS: (?<c>\S+)|^(?<d>\S+::.+) PASSED\b/;
const FAILED =
  /^\s*(?:[✕✖✘×]|●(?! Console)) (?:\[fail\]: )?(?!failing tests)(?<a>.+?)(?: \([\d.]+ ?m?s\)| \d+ms)?$|^test (?<b>.+) \.\.\. FAILED$|^\s*--- FAIL: (?<c>\S+)|^FAILED (?<d>\S+::.+?)(?: - (?<message>.*))?$|^(?:FAIL|ERROR): (?<e>test\w*) \(|^ {2,}\d+\) (?<f>.+[^:])$/;

/** Each gives the number of tests that ran, from the numbers in its line. */
const SUMMARIES: [line: RegExp, ran: (numbers: number[], line: string) => number][] = [
  [/^[#ℹ] (?:pass|fail) +(\d+)$/, ([count = 0]) => count],
  [/^ +(\d+) (?:passing|failing|tests? (?:passed|failed))\b/, ([count = 0]) => count],
  [
    /^(?:=+ )?\d+ \w+.* in [\d.]+s\b|^\s*Tests:? +\d|^test result: /,
    (_, line) => countsIn(line, /(\d+) (?:passed|failed)\b/g),
  ],
  // pytest adds each failed subtest to its number of failures.
  [/^SUBFAILED\W/, () => -1],
  [/^Ran (\d+) tests? in /, ([count = 0]) => count],
  [/^(?:OK|FAILED) \(.*skipped=(\d+)/, ([skipped = 0]) => -skipped],
  [/Tests run: (\d+), Failures: \d+, Errors: \d+, Skipped: (\d+)$/, ([all = 0, skipped = 0]) => all - skipped],
  [/^(\d+) examples?, \d+ failures?(?:, (\d+) pending)?/, ([all = 0, pending]) => all - (pending || 0)],
];

function countsIn(line: string, pattern: RegExp): number {
  return [...line.matchAll(pattern)].reduce((sum, [, count]) => sum + Number(count), 0);
}

/** Undefined if the line is no summary. */
export function countInSummary(line: string): number | undefined {
  const [pattern, ran] = SUMMARIES.find(([each]) => each.test(line)) ?? [];
  return ran?.(pattern?.exec(line)?.slice(1).map(Number) ?? [], line);
}

export function readResultLine(line: string, tally: Tally): void {
  const passed = PASSED.exec(line)?.groups;
  const { message = '', ...names } = passed ?? FAILED.exec(line)?.groups ?? {};
  const name = Object.values(names).find(Boolean);
  if (name) tally.add(name, passed ? null : message);
}

/** Returns the function that takes the next line of `go test -json`. */
export function goEventReader(tally: Tally): (line: string) => void {
  const firstComplaints = new Map<string, string>();
  return (line) => {
    const { Action, Package, Test, Output = '' } = parseJson<Record<string, string>>(line) ?? {};
    const name = `${Package} ${Test}`;
    if (!Test) return;
    if (/^\s+\S+\.go:\d+: /.test(Output) && !firstComplaints.has(name)) firstComplaints.set(name, Output);
    if (Action !== 'pass' && Action !== 'fail') return;
    tally.add(name, Action === 'pass' ? null : (firstComplaints.get(name) ?? ''));
    firstComplaints.delete(name);
  };
}
