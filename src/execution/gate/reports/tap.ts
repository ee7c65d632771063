import { Parser, type Result } from 'tap-parser';
import { MOST, type Tally } from './tally.ts';

/** Returns the function that takes the next line of TAP, and null after the last. */
export function tapReader(tally: Tally): (line: string | null) => void {
  const parser = new Parser();
  parser.on('result', ({ ok, name, skip, todo, diag }: Result) => {
    if (skip || todo) return;
    if (ok && /^\/.*\.[cm]?[jt]s$/.test(name)) tally.emptyFiles += 1;
    else tally.add(name, ok ? null : String(diag?.error ?? diag?.message ?? ''));
  });
  parser.on('assert', () => parser.pointsSeen.clear());
  let [needsDetails, isInDetails] = [false, false];
  return (line) => {
    if (line === null) return void parser.end();
    // To parse the YAML under each test that has passed would take most of the time.
    isInDetails ||= /^ +---$/.test(line);
    if (!isInDetails) needsDetails = /^ *not ok\b/.test(line) && tally.failures.length < MOST.failures;
    if (!isInDetails || needsDetails) parser.write(`${line}\n`);
    isInDetails &&= !/^ +\.\.\.$/.test(line);
  };
}
