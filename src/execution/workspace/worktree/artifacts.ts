import { copyFile, cp, mkdir, utimes } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import type { GateConfig } from '../../../core/task/checks.ts';
import { listChanges } from '../../../platform/git/changes.ts';
import { onDisk, PathSet, type RawPath, readable, withoutSlash } from '../../../platform/git/paths.ts';
import { fileWatershed } from '../../../platform/system/file-clock.ts';
import { statOf } from '../../../platform/system/files.ts';
import { walk } from '../../../platform/system/walk.ts';
import { Caches } from './caches.ts';
import { dropUntracked } from './keep.ts';
import { setAside } from './set-aside.ts';
import { unignoredFiles } from './snapshot.ts';
import type { Artifacts, Worktree } from './worktree.ts';

type Recipe = Pick<GateConfig, 'setup' | 'copy'>;

const MANIFEST =
  /(^|\/)(package\.json|[\w.-]*lock\.(json|yaml)|[\w.-]+\.lockb?|npm-shrinkwrap\.json|pnpm-workspace\.yaml|requirements[\w.-]*\.txt|pyproject\.toml|setup\.(py|cfg)|Pipfile|Cargo\.toml|go\.(mod|sum|work)|pom\.xml|[\w.-]+\.gradle(\.kts)?|Gemfile|composer\.json|mix\.exs|[\w.-]+\.csproj)$/;
/** Running tests writes to these, and no result depends on them. */
const SCRATCH = /^(\.cache|\.vite(-temp|st)?|\.tmp|__pycache__)$/;

function recipeOf({ setup, copy }: Recipe): string {
  return JSON.stringify([setup, copy]);
}

/**
 * Leaves beside the commit only the artifacts. Other untracked files are set aside. If the artifacts no longer fit
 * the commit, or have been edited, they go too, and it returns true.
 */
export async function leaveOnlyArtifacts(worktree: Worktree, recipe: Recipe, untracked: RawPath[]): Promise<boolean> {
  const { artifacts } = worktree.record;
  const provided = new PathSet(artifacts?.provided ?? []);
  setAside(
    worktree,
    untracked.filter((path) => !provided.covers(path)),
  );
  const present = untracked.filter((path) => provided.covers(path));
  if (artifacts && (await stillFit(worktree, artifacts, present, recipe))) return false;
  await dropUntracked(worktree, present);
  worktree.update({ artifacts: null });
  return true;
}

async function stillFit(
  worktree: Worktree,
  artifacts: Artifacts,
  present: RawPath[],
  recipe: Recipe,
): Promise<boolean> {
  const { dir, record, repository } = worktree;
  if (artifacts.recipe !== recipeOf(recipe)) return false;
  if (artifacts.provided.some((path) => !statOf(onDisk(dir, path)))) return false;
  if (recipe.setup !== null && artifacts.commit !== record.head) {
    // The user may have pruned that commit.
    const changes = await listChanges(repository, [artifacts.commit, record.head]).catch(() => null);
    const namedInSetup = recipe.setup.split(/\s+/).map((word) => word.replace(/^\.\//, ''));
    if (changes?.some(({ path }) => MANIFEST.test(path) || namedInSetup.includes(path)) ?? true) return false;
  }
  for (const path of present) {
    for await (const entry of walk(join(dir, readable(withoutSlash(path))), SCRATCH)) {
      if (!entry.isDirectory && entry.changedAt > artifacts.at) return false;
    }
  }
  return true;
}

/** Copies these files from the user's checkout, and returns those that were not there already. */
export async function copyIn(worktree: Worktree, paths: RawPath[]): Promise<RawPath[]> {
  const { dir, source, record } = worktree;
  const missing = paths.filter((path) => !statOf(onDisk(dir, path)));
  // They must not pass for work, even if the set-up never ends.
  const unfinished = {
    recipe: null,
    commit: record.head,
    copied: missing,
    provided: missing,
    unignored: [],
    at: Number.MAX_VALUE,
  };
  if (missing.length > 0) worktree.update({ artifacts: unfinished });
  for (const path of missing) {
    const [from, to] = [onDisk(source.checkout, path), onDisk(dir, path)];
    const stats = statOf(from);
    await mkdir(onDisk(dir, dirname(path)), { recursive: true });
    // `cp` takes only names that are UTF-8.
    if (stats?.isFile()) await copyFile(from, to).then(() => utimes(to, stats.atime, stats.mtime));
    else await cp(from.toString(), to.toString(), { recursive: true, preserveTimestamps: true });
  }
  return missing;
}

/** Records that `copy` and `setup` have provided these untracked paths. */
export async function recordArtifacts(
  worktree: Worktree,
  recipe: Recipe,
  copied: RawPath[],
  provided: RawPath[],
): Promise<void> {
  const { record, git, home, dir } = worktree;
  const caches = new Caches(dir);
  const unignored = provided.length > 0 ? (await unignoredFiles(git)).filter((path) => !caches.holding(path)) : [];
  const at = provided.length > 0 ? await fileWatershed(home) : 0;
  const artifacts = { recipe: recipeOf(recipe), commit: record.head, copied, provided, unignored, at };
  // This comes before any work, so a power cut cannot leave work in a worktree with no record.
  worktree.write({ ...record, artifacts }, { flush: true });
}

/** Counts what the checks have written among the artifacts as part of them, so that it is not taken for an edit. */
export async function renewArtifacts(worktree: Worktree): Promise<void> {
  const { artifacts } = worktree.record;
  if (artifacts?.provided.length)
    worktree.update({ artifacts: { ...artifacts, at: await fileWatershed(worktree.home) } });
}
