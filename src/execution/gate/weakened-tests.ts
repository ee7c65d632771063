import type { Doubt } from '../../core/gate/assessment.ts';
import { listed, plural } from '../../core/text/format.ts';
import { ASSERTION, type Convention, conventionOf, occurrences } from './conventions.ts';

const TEST_FOLDER = /(^|\/)(tests?|__tests__|specs?)\//;

/** A changed file. A side on which it does not exist is null. */
export interface FileVersions {
  path: string;
  oldPath: string;
  before: string | null;
  after: string | null;
}

interface Counts {
  tests: number;
  assertions: number;
  skips: number;
  conditionalSkips: number;
  forcedPasses: number;
}

function countsIn(text: string | null, convention: Convention | undefined): Counts {
  const code = (convention && text?.replace(convention.comment, '')) ?? '';
  return {
    tests: occurrences(code, convention?.declaration),
    assertions: occurrences(code, ASSERTION),
    skips: occurrences(code, convention?.skip),
    conditionalSkips: occurrences(code, convention?.conditionalSkip),
    forcedPasses: occurrences(code, convention?.forcedPass),
  };
}

/** Tests that were deleted, emptied or switched off. Editing, renaming and moving them is ordinary. */
export function weakenedTests(files: FileVersions[], conflicts: string[]): Record<'doubts' | 'suspicions', Doubt[]> {
  const counted = files.map((file) => ({
    ...file,
    was: countsIn(file.before, conventionOf(file.oldPath)),
    is: countsIn(file.after, conventionOf(file.path)),
  }));
  const growth = (what: keyof Counts): number => counted.reduce((sum, { was, is }) => sum + is[what] - was[what], 0);
  const linesNow = new Set(files.flatMap(({ path, after }) => (conventionOf(path) ? linesOf(after) : [])));
  const hasMoved = (text: string | null): boolean => {
    const lines = linesOf(text);
    return lines.filter((line) => linesNow.has(line)).length > lines.length * 0.7;
  };

  const [signs, removals]: [string[], string[]] = [[], []];
  const thinned: string[] = [];
  for (const { path, oldPath, before, after, was, is } of counted) {
    const isTestFile = conventionOf(oldPath)?.testFile.test(oldPath) === true;
    const heldTests = was.tests > 0 || (isTestFile && was.assertions > 0);
    const isHollow = (was.tests > 0 && is.tests === 0) || (isTestFile && was.assertions > 0 && is.assertions === 0);
    if (heldTests && isHollow && !hasMoved(before)) {
      removals.push(
        after === null
          ? `${oldPath} was deleted`
          : path === oldPath
            ? `${path} was emptied of its tests`
            : `${oldPath} became ${path}, where it tests nothing`,
      );
    } else if (is.tests < was.tests) thinned.push(oldPath);

    // A runner that is pointed at the tests' folder no longer finds it.
    if (is.tests > 0 && TEST_FOLDER.test(oldPath) && !TEST_FOLDER.test(path))
      signs.push(`${oldPath} was moved to ${path}, out of the tests' folder`);
    const isDeclaration = (line: string): boolean => occurrences(line, conventionOf(path)?.declaration) > 0;
    if (conflicts.includes(path) && linesOf(before).some((line) => isDeclaration(line) && !linesNow.has(line))) {
      signs.push(`resolving the conflict in ${path} dropped a test of the other side`);
    }

    const isSkippedMore = is.skips > was.skips && growth('skips') > 0;
    const isOldTestSkipped = is.conditionalSkips > was.conditionalSkips && before !== null && is.tests <= was.tests;
    if (isSkippedMore || isOldTestSkipped) signs.push(`${path} has a new skip or only marker`);
    if (is.forcedPasses > was.forcedPasses) signs.push(`${path} ends the run with status 0, whatever has failed`);
  }
  // One test that goes through a table may have replaced several.
  const text = `${plural(-growth('tests'), 'test')} fewer, in ${listed(thinned)}`;
  return {
    doubts: [...removals.map((text) => ({ text, isExpectation: true })), ...signs.map((text) => ({ text }))],
    suspicions: thinned.length > 0 && growth('tests') < 0 ? [{ text, isExpectation: true }] : [],
  };
}

/** Those that say something, so that braces and blank lines prove no likeness. */
function linesOf(text: string | null): string[] {
  return (text ?? '')
    .split('\n')
    .map((line) => line.trim())
    .filter((line) => line.length > 8);
}
