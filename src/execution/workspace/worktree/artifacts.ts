import { cpSync, existsSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import type { GateConfig } from '../../../core/task/checks.ts';
import { changesBetween } from '../../../platform/git/changes.ts';
import { onDisk, PathSet, type RawPath } from '../../../platform/git/paths.ts';
import { environmentDigest } from '../../../platform/system/environment.ts';
import { fileWatershed } from '../../../platform/system/file-clock.ts';
import { digest, statOf } from '../../../platform/system/files.ts';
import { discard } from '../../../platform/system/trash.ts';
import { Caches } from './caches.ts';
import { type Survey, survey } from './footprint.ts';
import { onlyInstalls } from './installs.ts';
import { isPortable, mayBePortable } from './portable.ts';
import { dependsOn } from './setup-reads.ts';
import { unignoredFiles } from './snapshot.ts';
import type { Artifacts, Worktree } from './worktree.ts';

export type Recipe = Pick<GateConfig, 'setup' | 'copy'>;

/** What package managers make. Anything else may be built from the sources. */
const DEPENDENCY =
  /(^|\/)((node_modules|\.?venv[\w.-]*|vendor|\.yarn|\.bundle|\.husky|__pycache__|[^/]+\.egg-info)\/|(\.pnp\.[\w.]+|package-lock\.json|[\w-]+\.lock)$)/;
/** Programs and packages outside the repository change too. */
const LONGEST_USE_MS = 12 * 3_600_000;
/** What a set-up may write into the git directory, as husky does. */
const GIT_SETTINGS = ['config', 'hooks'];

/** What a set-up makes may hold absolute paths, and may depend on any variable. */
function recipeOf({ dir, source }: Worktree, { setup, copy }: Recipe): string {
  return JSON.stringify([setup, copy, setup && [dir, environmentDigest(source.env)]]);
}

/** The same, for what holds no path of its workspace. */
export function portableRecipeOf({ source }: Worktree, { setup, copy }: Recipe): string {
  return digest(JSON.stringify([source.gitDir, setup, copy, environmentDigest(source.env)]));
}

/** Whether the artifacts are what `copy` and `setup` would provide now. It deletes the caches that tools have put among them. */
export async function stillFit(
  worktree: Worktree,
  artifacts: Artifacts,
  recipe: Recipe,
  copyStamp: string,
): Promise<boolean> {
  const { dir, home } = worktree;
  if (artifacts.recipe !== recipeOf(worktree, recipe) || artifacts.copyStamp !== copyStamp) return false;
  if (recipe.setup !== null && !(await fitsCommit(worktree, artifacts, recipe.setup))) return false;
  const found = await surveyIfUnchanged(dir, artifacts);
  for (const cache of found?.newCaches ?? []) discard(home, cache);
  return found !== null;
}

/** The caches that tools have put among the artifacts. Null if anyone has changed the artifacts themselves. */
export async function surveyIfUnchanged(dir: string, artifacts: Artifacts): Promise<Pick<Survey, 'newCaches'> | null> {
  const { provided, at, footprint } = artifacts;
  if (provided.some((path) => !statOf(onDisk(dir, path)))) return null;
  const [copies, made] = partition(artifacts);
  const [ofCopies, ofSetup] = [await survey(dir, copies, at), await survey(dir, made, at)];
  if (Math.max(ofCopies.changedAt, ofSetup.changedAt) > at) return null;
  if (ofSetup.files !== footprint?.files || ofSetup.bytes !== footprint.bytes) return null;
  return { newCaches: [...ofCopies.newCaches, ...ofSetup.newCaches] };
}

export async function fitsCommit(
  { record, repository }: Worktree,
  artifacts: Artifacts,
  setup: string,
): Promise<boolean> {
  const { commit, reads, withEdits, madeAt = 0 } = artifacts;
  if (withEdits || Date.now() - madeAt > LONGEST_USE_MS) return false;
  if (commit === record.head) return true;
  // The user may have pruned that commit.
  const changes = reads && (await changesBetween(repository, commit, record.head).catch(() => null));
  return Boolean(reads && changes && !dependsOn(reads, setup, changes));
}

export function withoutArtifacts({ record }: Worktree, untracked: RawPath[]): RawPath[] {
  const provided = new PathSet(record.artifacts?.provided ?? []);
  return untracked.filter((path) => !provided.covers(path));
}

/** The provided paths that are copied files, and the others. */
function partition({ copied, provided }: Pick<Artifacts, 'copied' | 'provided'>): [RawPath[], RawPath[]] {
  const copies = new PathSet(copied);
  return [provided.filter((path) => copies.covers(path)), provided.filter((path) => !copies.covers(path))];
}

type Made = Pick<Artifacts, 'copied' | 'copyStamp' | 'provided' | 'reads' | 'withEdits'>;

/** Records what `copy` and `setup` have just provided. */
export async function recordArtifacts(worktree: Worktree, recipe: Recipe, made: Made): Promise<void> {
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
  const holdsCopies = copied.some((path) => DEPENDENCY.test(path));
  const artifacts: Artifacts = {
    ...made,
    reads,
    recipe: recipeOf(worktree, recipe),
    commit: record.head,
    unignored: unignored.filter((path) => !caches.holding(path)),
    footprint: { files, bytes },
    isReusable:
      Boolean(reads) && dependencies.length > 0 && !holdsCopies && !made.withEdits && onlyInstalls(recipe.setup ?? ''),
    at: provided.length > 0 ? await fileWatershed(home) : 0,
    madeAt: Date.now(),
  };
  if (artifacts.isReusable) {
    const settingsDir = settingsDirIn(worktree.sideDir);
    copyGitSettings(worktree.gitDir.path, settingsDir);
    if (mayBePortable(recipe.setup) && (await isPortable(dir, others, settingsDir)))
      artifacts.portableAs = portableRecipeOf(worktree, recipe);
  }
  // This comes before any work, so a power cut cannot leave work in a worktree with no record.
  worktree.write({ ...record, artifacts }, { flush: true });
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

/** What another task may have of them. */
export function dependenciesAmong(artifacts: Artifacts | null): Artifacts | null {
  return artifacts?.isReusable ? { ...artifacts, copied: [], provided: partition(artifacts)[1] } : null;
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
