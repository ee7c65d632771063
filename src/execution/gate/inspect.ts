import type { Inspection } from '../../core/jobs.ts';
import type { Check, GateConfig } from '../../core/task/checks.ts';
import { pathMatcher } from '../../platform/config/gate-faults.ts';
import { blobsOf, type Change, listChanges, pathsOf, readBlobs } from '../../platform/git/changes.ts';
import type { Git } from '../../platform/git/git.ts';
import { conventionOf, occurrences } from './conventions.ts';
import { RECIPE_FILES, reachOf } from './reach.ts';
import { isRunnerSettings, weakenedRunners } from './weakened-runners.ts';
import { weakenedTests } from './weakened-tests.ts';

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
}

/** `given` are the files that merges have left for the agent to resolve, and `unmerged` those that it has not touched. */
export async function inspect(
  git: Git,
  { range, tree, changes }: Changed,
  gate: GateConfig,
  { given: conflicts, unmerged }: { given: string[]; unmerged: string[] },
): Promise<Inspection> {
  const isChecked = gate.checks.length > 0;
  const [marked, weakening] = await Promise.all([
    isChecked || conflicts.length > 0 ? newlyMarked(git, range) : [],
    isChecked ? findWeakening(git, tree, changes, gate.checks, conflicts) : [],
  ]);
  // Markers that the agent wrote itself may be a test's data, which only a person can tell.
  const suspect = marked.filter((path) => !conflicts.includes(path)).map((path) => `${path} holds conflict markers`);
  return {
    protected: protectedAmong(pathsOf(changes), gate.protect),
    conflicted: [...new Set([...marked.filter((path) => conflicts.includes(path)), ...unmerged])].slice(0, MOST_LISTED),
    weakened: [
      ...weakening,
      ...suspect,
      ...((await isWiped(git, tree, changes)) ? ['all the files are deleted'] : []),
    ].slice(0, MOST_LISTED),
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

/** Signs that the work passes because the checks were made easier. */
export async function findWeakening(
  git: Git,
  tree: string,
  allChanges: Change[],
  checks: Check[],
  conflicts: string[] = [],
): Promise<string[]> {
  const changes = allChanges.filter((change) => !change.isSubmodule);
  const recipeNames = RECIPE_FILES.map((path) => {
    const change = changes.find(({ oldPath }) => oldPath === path);
    return { path, before: change ? change.before : `${tree}:${path}`, after: `${tree}:${path}` };
  });
  // Only a file that was there before can have been a check's script.
  const editsOldFiles = changes.some(({ before }) => before !== null);
  const recipes = await readBlobs(git, editsOldFiles ? blobsOf(recipeNames) : []);
  const [before, after] = (['before', 'after'] as const).map(
    (side) => new Map(recipeNames.map((names) => [names.path, recipes.get(names[side] ?? '') ?? ''])),
  ) as [Map<string, string>, Map<string, string>];

  const scripts = new Set(checks.flatMap((check) => [...reachOf(check.run, before).files]));
  const telling = changes.filter(
    ({ path, oldPath }) =>
      conventionOf(path) || conventionOf(oldPath) || isRunnerSettings(path) || scripts.has(oldPath),
  );
  const texts = await readBlobs(git, blobsOf(telling));
  const textOf = (blob: string | null): string | null => texts.get(blob ?? '')?.replaceAll('\r\n', '\n') ?? null;
  const files = telling.map(({ path, oldPath, ...blobs }) => ({
    path,
    oldPath,
    before: textOf(blobs.before),
    after: textOf(blobs.after),
  }));
  return [...weakenedTests(files, conflicts), ...weakenedRunners({ checks, before, after, files })];
}
