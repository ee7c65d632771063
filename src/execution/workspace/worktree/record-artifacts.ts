import { cpSync, existsSync, mkdirSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { PathSet, type RawPath } from '../../../platform/git/paths.ts';
import { fileWatershed } from '../../../platform/system/file-clock.ts';
import { discard } from '../../../platform/system/trash.ts';
import { partition, portableRecipeOf, type Recipe, recipeOf } from './artifacts.ts';
import { Caches } from './caches.ts';
import { survey } from './footprint.ts';
import { onlyInstalls, withPackagesInPlace } from './installs.ts';
import { packagesAmong } from './npm-packages.ts';
import { isPortable, mayBePortable } from './portable.ts';
import { unignoredFiles } from './snapshot.ts';
import type { Artifacts, Worktree } from './worktree.ts';

/** What package managers make. Anything else may be built from the sources. */
const DEPENDENCY =
  /(^|\/)((node_modules|\.?venv[\w.-]*|vendor|\.yarn|\.bundle|\.husky|__pycache__|[^/]+\.egg-info)\/|(\.pnp\.[\w.]+|package-lock\.json|[\w-]+\.lock)$)/;
/** What a set-up may write into the git directory, as husky does. */
const GIT_SETTINGS = ['config', 'hooks'];

type Made = Pick<Artifacts, 'copied' | 'copyStamp' | 'provided' | 'reads' | 'withEdits'>;

/** Records what `copy` and `setup` have just provided. */
export async function recordArtifacts(
  worktree: Worktree,
  recipe: Recipe,
  made: Made,
  watchedFrom: number,
): Promise<void> {
  const { record, git, home, dir } = worktree;
  const { copied, provided } = made;
  const caches = new Caches(dir);
  const others = partition(made)[1];
  const [{ files, bytes }, unignored] = await Promise.all([
    survey(dir, others),
    provided.length > 0 ? unignoredFiles(git) : [],
  ]);
  const built = await survey(
    dir,
    others.filter((path) => !DEPENDENCY.test(path)),
  );
  const copiesAmongBuilt = copied.filter((path) => !DEPENDENCY.test(path) && !provided.includes(path)).length;
  const reads = built.files <= copiesAmongBuilt ? made.reads : undefined;
  const dependencies = others.filter((path) => DEPENDENCY.test(path));
  const artifacts: Artifacts = {
    ...made,
    reads,
    recipe: recipeOf(worktree, recipe),
    commit: record.head,
    unignored: unignored.filter((path) => !caches.holding(path)),
    footprint: { files, bytes },
    isReusable: Boolean(reads) && dependencies.length > 0 && isShareable(made) && onlyInstalls(recipe.setup ?? ''),
    at: provided.length > 0 ? await fileWatershed(home) : 0,
    madeAt: Date.now(),
  };
  const shared = artifacts.isReusable ? artifacts : await addPackages(worktree, recipe, artifacts, watchedFrom);
  if (shared) await makeReadyToShare(worktree, recipe, shared);
  // This comes before any work, so a power cut cannot leave work in a worktree with no record.
  worktree.write({ ...record, artifacts }, { flush: true });
}

async function makeReadyToShare(worktree: Worktree, recipe: Recipe, shared: Artifacts): Promise<void> {
  const { record, home, dir, sideDir, gitDir } = worktree;
  const settingsDir = settingsDirIn(sideDir);
  discard(home, settingsDir);
  mkdirSync(settingsDir);
  // The rest of the set-up writes them again.
  if (!shared.isPartial) copyGitSettings(gitDir.path, settingsDir);
  // The search reads every file, so it is made once for each install.
  if (shared.isPartial && record.artifacts?.isPartial) shared.portableAs = record.artifacts.portableAs;
  else if (mayBePortable(recipe.setup) && (await isPortable(dir, partition(shared)[1], settingsDir)))
    shared.portableAs = portableRecipeOf(worktree, recipe);
}

function isShareable({ copied, withEdits }: Made): boolean {
  return !withEdits && !copied.some((path) => DEPENDENCY.test(path));
}

/** Sets `whole.packages`, if the set-up can go on from them. */
async function addPackages(
  worktree: Worktree,
  { setup }: Recipe,
  whole: Artifacts,
  watchedFrom: number,
): Promise<Artifacts | undefined> {
  const canGoOn = setup !== null && isShareable(whole) && withPackagesInPlace(setup) !== null;
  const found = canGoOn && (await packagesAmong(worktree, partition(whole)[1], watchedFrom));
  if (!found) return undefined;
  const { files, bytes } = await survey(worktree.dir, found.provided, found.at, true);
  const inside = new PathSet(found.provided);
  // A set-up that went on from them has not read all that they were made from.
  const { artifacts: earlier } = worktree.record;
  whole.packages = {
    ...whole,
    ...found,
    ...(earlier?.isPartial && { reads: earlier.reads, madeAt: earlier.madeAt }),
    copied: [],
    unignored: whole.unignored.filter((path) => inside.covers(path)),
    footprint: { files, bytes },
    isReusable: true,
    isPartial: true,
  };
  return whole.packages;
}

/** Takes over dependencies that came from the pool or from another workspace, beside files that have just been copied. */
export async function adoptArtifacts(
  worktree: Worktree,
  recipe: Recipe,
  artifacts: Artifacts,
  copied: RawPath[],
): Promise<void> {
  const { record, gitDir, sideDir, home } = worktree;
  copyGitSettings(settingsDirIn(sideDir), gitDir.path);
  const at = copied.length > 0 ? await fileWatershed(home) : artifacts.at;
  const provided = [...artifacts.provided, ...copied];
  const adopted = { ...artifacts, recipe: recipeOf(worktree, recipe), copied, provided, at, commit: record.head };
  worktree.write({ ...record, artifacts: adopted }, { flush: true });
}

export function settingsDirIn(sideDir: string): string {
  return join(sideDir, 'git-settings');
}

function copyGitSettings(from: string, to: string): void {
  for (const name of GIT_SETTINGS.filter((each) => existsSync(join(from, each)))) {
    rmSync(join(to, name), { recursive: true, force: true });
    cpSync(join(from, name), join(to, name), { recursive: true, verbatimSymlinks: true });
  }
}
