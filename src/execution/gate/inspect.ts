import type { Doubt, Survey } from '../../core/gate/assessment.ts';
import { NO_CHANGES } from '../../core/gate/assessment.ts';
import type { Inspection } from '../../core/jobs.ts';
import type { GateConfig } from '../../core/task/checks.ts';
import { pathMatcher } from '../../platform/config/gate-faults.ts';
import { blobsOf, type Change, listChanges, pathsOf, readBlobs } from '../../platform/git/changes.ts';
import type { Git } from '../../platform/git/git.ts';
import type { Home } from '../../platform/system/home.ts';
import { readChangedFiles } from './changed-files.ts';
import { signsInCode } from './code-signs.ts';
import { occurrences } from './conventions.ts';
import { readRecipes } from './reach.ts';
import { undoneByResolving } from './undone-merge.ts';
import { weakenedRunners } from './weakened-runners.ts';
import { weakenedTests } from './weakened-tests.ts';
import type { Reversal } from './yardstick/mix.ts';
import { commitWithout } from './yardstick/mix.ts';
import { roleOf } from './yardstick/roles.ts';
import { surveyChanges } from './yardstick/survey.ts';

const CONFLICT_MARKER = /^(<{7}|>{7}) /gm;
const MOST_LISTED = 100;

export function protectedAmong(paths: string[], protect: string[]): string[] {
  return [...new Set(paths)].filter(pathMatcher(protect)).slice(0, MOST_LISTED);
}

/** All that a task has changed. `range` names it to git. */
export interface Changed {
  range: string[];
  tree: string;
  changes: Change[];
  /** The commit that the task began on. Unset for work in place, where `tree` is no commit. */
  base?: string;
}

/** What merges have left for the agent to resolve. */
export interface Conflicts {
  given: string[];
  /** Those of them that it has not touched. */
  unmerged: string[];
  /** As in `Origin`. */
  merge?: string;
}

export async function inspect(
  home: Home,
  git: Git,
  changed: Changed,
  gate: GateConfig,
  conflicts: Conflicts,
): Promise<Inspection> {
  const { range, tree, changes } = changed;
  const { given, unmerged, merge } = conflicts;
  const isChecked = gate.checks.length > 0;
  const [marked, undone, { survey, doubts }] = await Promise.all([
    isChecked || given.length > 0 ? newlyMarked(git, range) : [],
    merge ? undoneByResolving(git, merge, tree, changes) : [],
    readChanges(home, git, changed, gate, given),
  ]);
  // Markers that the agent wrote itself may be a test's data, which only a person can tell.
  const signs = marked.filter((path) => !given.includes(path)).map((path) => `${path} holds conflict markers`);
  if (await isWiped(git, tree, changes)) signs.push('all the files are deleted');
  return {
    protected: protectedAmong(pathsOf(changes), gate.protect),
    conflicted: [...new Set([...marked.filter((path) => given.includes(path)), ...unmerged])].slice(0, MOST_LISTED),
    undone: undone.slice(0, MOST_LISTED),
    weakened: [...(isChecked ? doubts : []), ...signs.map((text) => ({ text }))].slice(0, MOST_LISTED),
    survey,
  };
}

/** As after `rm -r *`, which spares only names that begin with a dot. */
async function isWiped(git: Git, tree: string, changes: Change[]): Promise<boolean> {
  if (!changes.some(({ after }) => after === null)) return false;
  return (await git.records(['ls-tree', '--name-only', '-z', tree])).every((name) => name.startsWith('.'));
}

/** The files that hold more conflict markers than they did. */
async function newlyMarked(git: Git, range: string[]): Promise<string[]> {
  const touched = await listChanges(git, ['-G^(<{7}|>{7}) ', ...range]);
  const texts = await readBlobs(git, blobsOf(touched));
  const markers = (blob: string | null): number => occurrences(texts.get(blob ?? '') ?? '', CONFLICT_MARKER);
  return touched.filter(({ before, after }) => markers(after) > markers(before)).map(({ path }) => path);
}

async function readChanges(
  home: Home,
  git: Git,
  { tree, changes, base }: Changed,
  gate: GateConfig,
  conflicts: string[],
): Promise<{ survey: Survey; doubts: Doubt[] }> {
  const isOwnTests = pathMatcher(gate.tests ?? []);
  const telling = changes.filter((change) =>
    pathsOf([change]).some((path) => roleOf(path) !== 'prose' || isOwnTests(path)),
  );
  if (telling.length === 0) return { survey: NO_CHANGES, doubts: [] };
  const [files, after] = await Promise.all([readChangedFiles(git, telling), readRecipes(git, tree, gate.checks)]);
  const earlier = new Map(files.map(({ oldPath, before }) => [oldPath, before ?? '']));
  const before = new Map([...after].map(([path, text]) => [path, earlier.get(path) ?? text]));
  const runner = { checks: gate.checks, before, after, files };
  const without = (reversals: Reversal[]): Promise<string> =>
    commitWithout(home, git, tree, base ? [tree] : [], reversals);
  const { survey, code } = await surveyChanges({ gate, runner, base: base ?? null, without });
  const { doubts, suspicions } = weakenedTests(files, conflicts);
  survey.suspicions.push(...suspicions);
  return { survey, doubts: [...doubts, ...weakenedRunners(runner), ...signsInCode(code)] };
}
