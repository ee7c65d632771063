import { basename } from 'node:path/posix';
import type { Doubt } from '../../core/gate/assessment.ts';
import type { Check } from '../../core/task/checks.ts';
import { listed } from '../../core/text/format.ts';
import type { ChangedFile } from './changed-files.ts';
import { conventionOf } from './conventions.ts';
import { type Recipes, reachOf } from './reach.ts';
import type { FileVersions } from './weakened-tests.ts';
import { roleOf } from './yardstick/roles.ts';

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
    /<(skipTests|maven\.test\.skip|(maven\.)?test\.?[fF]ailure\.?[iI]gnore)>\s*true|<(exclude|include)>[^<]*(Test|IT)|<excludedGroups>|<(minimum|skip|haltOnFailure|failOnViolation)>/,
  ],
  [
    /^build\.gradle(\.kts)?$/,
    /\bignoreFailures\s*=\s*true|\b(ex|in)cludeT(estsMatching|ags)\b|\bexclude\b.*Test|\benabled\s*=\s*false|\bminimum\s*=|\bonlyIf\b/,
  ],
];

const JUDGES_NOTHING = /^(npm|pnpm|yarn|bun|make|echo|cd|rm|rimraf|mkdir|cp|true|nyc|c8)$/;
const FORCED_PASS =
  /^(exit|return)( 0)?;?$|^(process|sys)\.exit\(0?\)|\bprocess\.exit(Code)? *= *[0(]|\|\| *(true|:|exit 0)$/;

/** Once merged, it would be the gate of every later task. */
const GATE_FILE = 'heeler.toml';

export interface RunnerEvidence {
  checks: Check[];
  before: Recipes;
  after: Recipes;
  files: ChangedFile[];
}

/** What the work has changed of the scripts that the checks run: recipes by their names, and files. */
function changedScripts({ checks, before, after, files }: RunnerEvidence): { recipes: string[]; files: ChangedFile[] } {
  const reaches = checks.map((check) => ({ check, was: reachOf(check, before), is: reachOf(check, after) }));
  const recipes = reaches.flatMap(({ was, is }) =>
    [...was.recipes].filter(([name, text]) => is.recipes.get(name) !== text).map(([name]) => name),
  );
  const isScript = ({ oldPath }: ChangedFile): boolean =>
    reaches.some(({ check, was }) => was.files.has(oldPath) && (!check.goal || NAMED_LIKE_A_CHECK.test(oldPath)));
  return { recipes: [...new Set(recipes)], files: files.filter(isScript) };
}

/** For the files that their names do not give away. */
export function changesHowChecksRun(evidence: RunnerEvidence): (file: ChangedFile) => boolean {
  const { recipes, files } = changedScripts(evidence);
  return (file) =>
    files.includes(file) || changesSelection(file) || recipes.some((name) => name.endsWith(` in ${file.path}`));
}

/** What no trial can excuse. */
export function weakenedRunners(evidence: RunnerEvidence): Doubt[] {
  const { checks, before, after, files } = evidence;
  const programs = (recipes: Recipes): string[] =>
    checks.flatMap((check) => reachOf(check, recipes).commands.map(([program = '']) => basename(program)));
  const dropped = programs(before).filter(
    (program) => !programs(after).includes(program) && !JUDGES_NOTHING.test(program),
  );
  const scripts = changedScripts(evidence);
  const endsEarly = (file: ChangedFile): boolean =>
    file.before !== null && addedLines(file).some(({ line }) => FORCED_PASS.test(line));
  return [
    ...(dropped.length > 0
      ? scripts.recipes.map((name) => `${name} no longer runs ${listed([...new Set(dropped)])}`)
      : []),
    ...scripts.files
      .filter(endsEarly)
      .map(({ oldPath }) => `${oldPath}, which a check runs, can now pass whatever has failed`),
    ...files.filter(isGateFile).map(({ path }) => `${path} changes the gate of later tasks`),
  ].map((text) => ({ text }));
}

/** Changes that may have lost tests, which a count can rule out. */
export function suspicionsOf(evidence: RunnerEvidence): Doubt[] {
  const { recipes, files } = changedScripts(evidence);
  const old = files.filter(({ before }) => before !== null);
  const scripts = old.filter(({ oldPath }) => roleOf(oldPath) !== 'tests');
  const codeLines = (text: string | null): number => text?.match(/^\s*[^\s#]/gm)?.length ?? 0;
  const shortened = old.filter(
    ({ oldPath, before, after }) =>
      roleOf(oldPath) === 'tests' && !conventionOf(oldPath) && codeLines(after) < codeLines(before),
  );
  return [
    ...[...recipes, ...scripts.map(({ oldPath }) => oldPath)].map((what) => ({
      text: `${what}, which a check runs, was changed`,
    })),
    ...shortened.map(({ oldPath }) => ({ text: `${oldPath}, which a check runs, was shortened`, isExpectation: true })),
    ...evidence.files
      .filter(changesSelection)
      .map(({ path }) => ({ text: `${path} changes which checks or tests count` })),
  ];
}

function isGateFile({ path, oldPath }: FileVersions): boolean {
  return [path, oldPath].some((each) => basename(each) === GATE_FILE);
}

function changesSelection(file: FileVersions): boolean {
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
