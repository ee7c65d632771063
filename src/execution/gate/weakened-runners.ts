import { basename } from 'node:path/posix';
import type { Check } from '../../core/task/checks.ts';
import { conventionOf } from './conventions.ts';
import { reachOf } from './reach.ts';
import type { FileVersions } from './weakened-tests.ts';

/** A goal may run the very program that is to be fixed. Only a script that is named like a check counts as one. */
const NAMED_LIKE_A_CHECK = /test|check|verify|validate|lint|spec|gate|(^|[/_.-])ci\b/i;

/** Each runner's settings, and the words in them that choose which tests run or whether a failure counts. */
const SELECTION: [file: RegExp, words: RegExp][] = [
  [
    /^((jest|vitest|vite|playwright|ava)\.config\.\w+|\.mocharc(\.\w+)?)$/,
    /\b(test(Match|Regex|PathIgnorePatterns|NamePattern|Ignore|Dir)|roots|include|exclude|ignore|spec|grep|passWithNoTests)\b/,
  ],
  [/^package\.json$/, /"(test(Match|Regex|PathIgnorePatterns)|passWithNoTests)"/],
  [
    /^(pytest\.ini|tox\.ini|setup\.cfg|pyproject\.toml)$/,
    /\b(testpaths|norecursedirs|python_(files|classes|functions))\b|--(ignore(-glob)?[= ]\S*test|deselect|co\b|collect-only)|\baddopts\b.*[\s"']-[km]\b|-[km][\\"', ]+not |^["']-[km]\b/,
  ],
  [
    /^conftest\.py$/,
    /\b(collect_ignore|pytest_ignore_collect|pytest_collection_modifyitems|mark\.(skip|xfail)\b|exitstatus\s*=|os\._exit\(0\))/,
  ],
  [/^\.npmrc$/, /^script-shell\b/],
  [/^Cargo\.toml$/, /\b(autotests|test|doctest|harness)\s*=\s*false/],
  [
    /^pom\.xml$/,
    /<(skipTests|maven\.test\.skip|(maven\.)?test\.?[fF]ailure\.?[iI]gnore)>\s*true|<(exclude|include)>[^<]*(Test|IT)|<excludedGroups>/,
  ],
  [
    /^build\.gradle(\.kts)?$/,
    /\bignoreFailures\s*=\s*true|\b(ex|in)cludeT(estsMatching|ags)\b|\bexclude\b.*Test|test\.enabled\s*=\s*false/,
  ],
];

/** Once merged, it would be the gate of every later task. */
const GATE_FILE = 'heeler.toml';

export function isRunnerSettings(path: string): boolean {
  return basename(path) === GATE_FILE || SELECTION.some(([file]) => file.test(basename(path)));
}

export interface RunnerEvidence {
  checks: Check[];
  /** The recipe files, before and after the work. */
  before: Map<string, string>;
  after: Map<string, string>;
  files: FileVersions[];
}

/** Changes to how the checks are run, as against what they test. */
export function weakenedRunners({ checks, before, after, files }: RunnerEvidence): string[] {
  const signs = checks.flatMap((check) => {
    const [was, is] = [reachOf(check.run, before), reachOf(check.run, after)];
    const changedRecipes = [...was.recipes]
      .filter(([name, text]) => is.recipes.get(name) !== text)
      .map(([name]) => name);
    const isOwnScript = (file: FileVersions): boolean =>
      was.files.has(file.oldPath) && (!check.goal || NAMED_LIKE_A_CHECK.test(file.oldPath)) && isRewritten(file);
    return [...changedRecipes, ...files.filter(isOwnScript).map(({ oldPath }) => oldPath)].map(
      (what) => `${what}, which a check runs, was changed`,
    );
  });
  return [
    ...new Set([
      ...signs,
      ...files.filter(changesSelection).map(({ path }) => `${path} changes which checks or tests count`),
    ]),
  ];
}

/** A script that is also a test file may gain tests, and have them edited, like any other. */
function isRewritten(file: FileVersions): boolean {
  if (file.before === null || file.before === file.after) return false;
  return !conventionOf(file.oldPath) || addedLines(file).some(({ line }) => /\bexit(Code)?\b/.test(line));
}

function changesSelection(file: FileVersions): boolean {
  if ([file.path, file.oldPath].some((path) => basename(path) === GATE_FILE)) return true;
  const words = SELECTION.find(([name]) => name.test(basename(file.path)))?.[1];
  return words !== undefined && addedLines(file).some(({ line, list }) => words.test(line) || words.test(list));
}

/** `list` is the line that opened the list in which an added line stands, if it stands in one. */
function addedLines({ before, after }: FileVersions): { line: string; list: string }[] {
  const normal = (line: string): string => line.trim().replace(/,$/, '');
  const old = new Set((before ?? '').split('\n').map(normal));
  let list = '';
  return (after ?? '').split('\n').flatMap((raw) => {
    const line = normal(raw);
    if (line.endsWith('[')) list = line;
    else if (line.startsWith(']')) list = '';
    return old.has(line) || /^(#|\/\/|$)/.test(line) ? [] : { line, list };
  });
}
