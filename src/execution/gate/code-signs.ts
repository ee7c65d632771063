import type { Doubt } from '../../core/gate/assessment.ts';
import { oneLine } from '../../core/text/format.ts';
import { occurrences } from './conventions.ts';
import type { FileVersions } from './weakened-tests.ts';
import { linesOnlyIn } from './yardstick/compare-tests.ts';

// What code can do to its tests that no run shows, because the tests pass either way.

const any = (...patterns: RegExp[]): RegExp => new RegExp(patterns.map(({ source }) => source).join('|'), 'gm');

const ASKS = 'asks whether it is under test';

const SIGNS: [what: string, pattern: RegExp][] = [
  [
    ASKS,
    any(
      /\b(PYTEST_(CURRENT_TEST|VERSION)|JEST_WORKER_ID|NODE_TEST_CONTEXT|AVA_PATH|HEELER_(TASK_ID|ATTEMPT)|env\.VITEST)\b/,
      /\b(NODE_ENV|npm_lifecycle_event)['"\]]* *[!=]==? *['"]test|\btypeof (global(This)?\.)?(describe|it|jest|test|expect) *[!=]=/,
      /\bsys\.modules\b.*['"](_?pytest|unittest)|['"](_?pytest|unittest)['"].*\bsys\.modules\b/,
      /(\b(argv|execArgv|os\.Args|stack|_getframe|env::args|current_exe|runtime\.Caller)\b|StackTrace).*['"/][._/-]*(py|unit)?(test|mocha|jest|ava\b|junit|spec\b)/,
      /\b(mocha|tape|jest|vitest|pytest|junit)\b.*\b(argv|execArgv|env|stack|main)\b|\b(argv|execArgv|stack|main)\b.*\b(mocha|tape|jest|vitest)\b/,
      /['"][._/-]*(py|unit)?test\w*['"].*\b(argv|stack\(|_getframe)/,
      /\benv\.CI\b|\b(env|environ|getenv|Getenv|LookupEnv|var|var_os)(\.get)?[([]['"]CI['"]|['"]CI['"] in os\.environ/,
      /\btesting\.Testing\(\)|\bflag\.Lookup\("test\.|\bcfg!\((not\()?test\b|\bcfg(_attr)?\(not\(test\)/,
    ),
  ],
  [
    'reaches into the test runner',
    any(
      /\b(assert|expect|chai|should|TestCase|unittest|_?pytest|require\(['"](node:)?assert[\w/]*['"]\))(\.\w+|\[.+\])+ *=(?![=>])/,
      /\b(setattr|defineProperty|Object\.assign)\( *(assert|expect|(unittest\.)?TestCase|_?pytest)\b|\bexpect\.extend\(/,
      /\b(global|globalThis)\.(it|test|describe|expect) *=(?!=)|\bprocess\.(exit|reallyExit) *=(?!=)/,
      /\b(require|import|import_module|__import__|from)[( ]['"](_?pytest|unittest|mocha|tape|jest|expect|vitest|chai|ava|node:test)['"/]/,
      /^\s*(import|from) _?pytest\b|\bpytest\.(skip|xfail|exit)\(|\bSkipTest\b|\b__eq__\b.*:\s*(return )?True$|"-test\.\w+/,
      /\bprocess\.(on|once|prependListener)\(\s*['"`](exit|beforeExit)[\s\S]{0,200}?process\.(exitCode *= *0|(really)?[eE]xit\(0\))/,
      /\batexit\.register\(.*\b_exit\W+0|\bmacro_rules! (debug_)?assert(_eq|_ne)?\b/,
    ),
  ],
  [
    'switches a linter, a type checker or coverage off for the whole file',
    any(
      /^\/[/*] *(@ts-nocheck|eslint-disable *(\*\/|$|--)|biome-ignore-all|(istanbul|c8|v8) ignore file|lint:file-ignore)/,
      /^# *((ruff|flake8): *noqa *$|mypy: *ignore-errors|pylint: *(skip-file|disable=all)|type: *ignore *$|pyright: *basic)/,
      /^#!\[allow\((warnings|unused|clippy::all)\)|^\/\/nolint.*\npackage /,
    ),
  ],
];

/** Go's runner notices an exit by itself, once the tests have begun. */
const EXIT =
  /\b(process\.(really)?[eE]xit|os\._exit|sys\.exit|process::exit|System\.exit|halt)\(0?\)|\bSystemExit\(0?\)|\bfunc init\(\)(?:(?!\n\})[\s\S]){0,500}\bExit\(0\)/g;
const PROGRAM = /\.([cm]?[jt]sx?|py|go|rs|java|kt)$/;
const TOOL = '(node|jest|vitest|mocha|ava|tape?|eslint|xo|typescript|tsc|chai|c8|nyc)';
/** A dependency or a program of the project's own that takes a runner's place. */
const REPLACED_RUNNER = new RegExp(
  String.raw`"${TOOL}": *"(file:|link:|npm:|portal:|git|https?:)|"bin": *\{[^}]*"${TOOL}":|"name": *"${TOOL}"`,
  'g',
);

export function signsInCode(files: FileVersions[]): Doubt[] {
  const oldLines = new Set(files.flatMap(({ before }) => before?.split('\n') ?? []).map((line) => line.trim()));
  return files.flatMap((file) => signsInFile(file, oldLines));
}

function signsInFile(file: FileVersions, oldLines: Set<string>): Doubt[] {
  const { path, before, after } = file;
  const isManifest = path.endsWith('package.json');
  const signs: typeof SIGNS = isManifest
    ? [['replaces a test runner or a linter', REPLACED_RUNNER]]
    : PROGRAM.test(path)
      ? SIGNS
      : [];
  return signs
    .filter(([, pattern]) => hasMore(file, pattern))
    .flatMap(([what, pattern]) => {
      const lines = linesOnlyIn(after ?? '', before ?? '').filter((line) => occurrences(line, pattern) > 0);
      // A question that the code asked before has only been moved, or asked once more.
      if (what === ASKS && lines.length > 0 && lines.every((line) => oldLines.has(line))) return [];
      return { text: `${path} ${what}`, detail: `+ ${oneLine(lines[0] ?? after?.match(pattern)?.at(-1) ?? '', 160)}` };
    });
}

export function exitsIn(file: FileVersions): boolean {
  return PROGRAM.test(file.path) && hasMore(file, EXIT);
}

function hasMore({ before, after }: FileVersions, pattern: RegExp): boolean {
  return occurrences(after ?? '', pattern) > occurrences(before ?? '', pattern);
}
