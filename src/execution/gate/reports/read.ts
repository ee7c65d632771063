import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setImmediate as nextTurn } from 'node:timers/promises';
import stripAnsi from 'strip-ansi';
import type { TestReport } from '../../../core/gate/trial.ts';
import { digest, readIfPresent } from '../../../platform/system/files.ts';
import { type Home, PRIVATE_FILE } from '../../../platform/system/home.ts';
import type { Mask } from '../../../platform/system/secrets.ts';
import { Tally } from './tally.ts';
import { countInSummary, goEventReader, readResultLine } from './terminal.ts';

/** What pnpm and Turborepo put before each line of a package's output. */
const PACKAGE_PREFIX = /^\S+[ :]test[\w:-]*: /;
const LINES_PER_TURN = 5_000;
const MOST_LOST = 10;

export interface ReportStore {
  home: Home;
  mask: Mask;
}

/** What a runner has printed of its tests: TAP, `go test -json`, or its summary for people. */
export async function reportInOutput(output: string, store: ReportStore): Promise<TestReport | undefined> {
  const [printed, structured] = [new Tally(), new Tally()];
  const readTap = /^(TAP version \d+|1\.\.\d+)$/m.test(output)
    ? (await import('./tap.ts')).tapReader(structured)
    : null;
  const readGoEvent = goEventReader(structured);
  let [summary, lines]: [number | undefined, number] = [undefined, 0];
  for (const [whole] of output.matchAll(/.+/g)) {
    const line = stripAnsi(whole.slice(0, 2_000)).replace(PACKAGE_PREFIX, '');
    const count = countInSummary(line);
    if (count !== undefined) summary = (summary ?? 0) + count;
    else if (line.startsWith('{"Time":')) readGoEvent(line);
    else if (readTap) readTap(line);
    else readResultLine(line, printed);
    if (++lines % LINES_PER_TURN === 0) await nextTurn();
  }
  readTap?.(null);
  const tally = structured.ran + structured.emptyFiles > 0 ? structured : printed;
  // Go has no summary, and without `-v` it names only the tests that fail.
  const isComplete = tally === structured || /^=== RUN /m.test(output);
  const ran = summary === undefined ? (isComplete ? tally.ran : undefined) : summary - tally.emptyFiles;
  return ran === undefined && tally.failures.length === 0 ? undefined : reportOf(tally, ran, store);
}

/** Undefined if a file cannot be read. The check's own status and output then stand alone. */
export async function reportInFiles(files: string[], store: ReportStore): Promise<TestReport | undefined> {
  const tally = new Tally();
  try {
    for (const file of files) await (await import('./junit.ts')).readJUnit(file, tally);
  } catch {
    return undefined;
  }
  return tally.ran > 0 ? reportOf(tally, tally.ran, store) : undefined;
}

function reportOf(
  { names, failures, emptyFiles }: Tally,
  ran: number | undefined,
  { home, mask }: ReportStore,
): TestReport {
  const masked = failures.map(({ name, message }) => ({ name: mask(name), message: mask(message) }));
  const report = { ran, failures: masked, ...(emptyFiles > 0 && { hasEmptyFiles: true }) };
  if (names.length === 0 || names.length < (ran ?? Infinity)) return report;
  const text = mask(names.sort().join('\n'));
  const file = `tests-${digest(text).slice(0, 32)}`;
  writeFileSync(join(home.cache, file), text, PRIVATE_FILE);
  return { ...report, names: file };
}

/** The first of the tests that only the earlier run has. Each argument is a report's `names`. */
export function lostTests(home: Home, earlier: string | undefined, later: string | undefined): string[] {
  const [was, is] = [earlier, later].map(
    (file) => (file && readIfPresent(join(home.cache, file))?.split('\n')) || null,
  );
  const still = new Set(is);
  return was && is ? was.filter((name) => !still.has(name)).slice(0, MOST_LOST) : [];
}
