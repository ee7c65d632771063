import type { TestEdit } from '../../../core/gate/assessment.ts';
import { conventionOf, occurrences } from '../conventions.ts';
import { editOf, editsToTests, linesOnlyIn } from './compare-tests.ts';
import type { Renames } from './renames.ts';
import { isNamedLikeTests } from './roles.ts';
import type { SortedFile } from './sort.ts';

/** Lines by which one test can change what another does. */
const PATCHES = new RegExp(
  [
    String.raw`^(require\(.*\)|(?!(self|this|t|ctx|module|exports)\.)[\w$]+)(\.[\w$]+|\[.*\])+ *=(?![=>])`,
    String.raw`(?<!\.)\bsetattr\(|defineProperty\(|Object\.assign\(|\bmock\.(method|module)\(|\)\.start\(\)|[eE]xit\(0?\)`,
    String.raw`\b(__dict__|__import__|__code__|sys\.modules|require\.cache|Reflect\.set)\b|\b(globals|vars|exec|eval)\(`,
  ].join('|'),
);
/** At the top of any file, these are run for the tests of all files. */
const GLOBAL_HOOK = /^((before|after)(Each|All)?\(|func (init|TestMain)\(|pytest_plugins|def pytest_)/gm;
const PROGRAM = /\.([cm]?[jt]sx?|py|go|rs|java|kt|rb|php|sh)$/;
const DATA_FOLDER = /(^|\/)(_*(fixtures?|snapshots?)_*|test[-_]?data)\//;

/** What a change to the yardstick can do to the old tests. */
export interface Effect {
  /** Empty if it can do nothing. */
  edits: TestEdit[];
  /** It is confined to the tests of that file. */
  isLocal: boolean;
}

export async function effectOf(file: SortedFile, renames: Renames): Promise<Effect> {
  const { path, oldPath, role } = file;
  const { before, after } = file.parts ?? file;
  const whole = [editOf(path, null, before ?? '', after ?? '')];
  if (role === 'settings' || after === null) return { edits: whole, isLocal: false };

  const holdsTests = conventionOf(path)
    ? occurrences(after, conventionOf(path)?.declaration) > 0
    : isNamedLikeTests(path);
  const isProgram = PROGRAM.test(path) && !DATA_FOLDER.test(path);
  const isLocal = isProgram && holdsTests && !file.parts && path === oldPath;
  const addsHook = occurrences(after, GLOBAL_HOOK) > occurrences(before ?? '', GLOBAL_HOOK);
  if (isProgram && (addsHook || linesOnlyIn(after, before ?? '').some((line) => isPatch(line, after)))) {
    const edits = before === null ? [] : await editsToTests(path, before, after, renames);
    return { edits: edits.length > 0 ? edits : whole, isLocal: false };
  }
  // A new module that holds no test may be found in place of one that an old test imports.
  if (before === null) return { edits: isProgram && !holdsTests ? whole : [], isLocal };
  // A runner may not find a file where it is now.
  if (path !== oldPath && before === after)
    return { edits: [editOf(oldPath, null, '', `(moved to ${path})`)], isLocal };
  return { edits: await editsToTests(path, before, after, renames), isLocal };
}

/** To set a field of a variable that a test has made itself is none. */
function isPatch(line: string, text: string): boolean {
  const [, owner] = /^(\w+)[.[][^=]*=/.exec(line) ?? [];
  const isLocal =
    owner &&
    new RegExp(String.raw`^[ \t]+((const|let|var) )?(\w+, )*${owner}\b[^.=\n]*=(?! *require\()`, 'm').test(text);
  return PATCHES.test(line) && !isLocal;
}
