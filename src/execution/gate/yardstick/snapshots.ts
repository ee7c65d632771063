import { parseSource } from '../syntax/languages.ts';
import { outlineOf, type Unit } from '../syntax/outline.ts';
import type { FileVersions } from '../weakened-tests.ts';

// Jest and Vitest keep the snapshots of `a.test.js` in `__snapshots__/a.test.js.snap`, by the names of their tests.

const FILE = /(^|\/)__snapshots__\/([^/]+)\.snap$/;
/** A template with no `${…}`, which would run code. */
const TEXT = /[^`\\$]*(?:(?:\\.|\$(?!\{))[^`\\$]*)*/s.source;
const ENTRY = new RegExp(`^exports\\[\`(${TEXT}) \\d+\`\\] = \`${TEXT}\`;\n*`, 'gms');
/** A group of `describe.each` has another name for each case. */
const HAS_PLACEHOLDER = /[%$]/;

/** Whether a file of snapshots has gained only those of tests that the same work has added. */
export async function onlyGainsSnapshotsOfNewTests(file: FileVersions, all: FileVersions[]): Promise<boolean> {
  const { path, oldPath, before, after } = file;
  const tests = FILE.test(path) && all.find((other) => other.path === path.replace(FILE, '$1$2'));
  if (!tests || path !== oldPath || before === null || after === null) return false;
  const [oldTests, newTests] = [await testsIn(tests.path, tests.before), await testsIn(tests.path, tests.after)];
  const known = new Set([...before.matchAll(ENTRY)].map(([, name]) => name));
  const isOfNewTest = (name: string): boolean =>
    !known.has(name) && newTests.some((test) => isNamed(test, name)) && !oldTests.some((test) => isNamed(test, name));
  return after.replace(ENTRY, (entry, name) => (isOfNewTest(name) ? '' : entry)).trim() === before.trim();
}

async function testsIn(path: string, text: string | null): Promise<Unit[]> {
  const source = await parseSource(path, text ?? '');
  return source ? outlineOf(source).filter(({ kind }) => kind === 'test') : [];
}

function isNamed({ name, groups }: Unit, fullName: string): boolean {
  const spaced = ` ${fullName} `;
  return (
    spaced.endsWith(` ${name} `) &&
    groups.every((group) => HAS_PLACEHOLDER.test(group) || spaced.includes(` ${group} `))
  );
}
