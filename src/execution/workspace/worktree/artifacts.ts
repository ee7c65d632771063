import type { GateConfig } from '../../../core/task/checks.ts';
import { changesBetween } from '../../../platform/git/changes.ts';
import { onDisk, PathSet, type RawPath } from '../../../platform/git/paths.ts';
import { environmentDigest } from '../../../platform/system/environment.ts';
import { digest, statOf } from '../../../platform/system/files.ts';
import { discard } from '../../../platform/system/trash.ts';
import { type Survey, survey } from './footprint.ts';
import { dependsOn } from './setup-reads.ts';
import type { Artifacts, Worktree } from './worktree.ts';

export type Recipe = Pick<GateConfig, 'setup' | 'copy'>;

/** Programs and packages outside the repository change too. */
const LONGEST_USE_MS = 12 * 3_600_000;

/** What a set-up makes may hold absolute paths, and may depend on any variable. */
export function recipeOf({ dir, source }: Worktree, { setup, copy }: Recipe): string {
  return JSON.stringify([setup, copy, setup && [dir, environmentDigest(source.env)]]);
}

/** The same, for what holds no path of its workspace. */
export function portableRecipeOf({ source }: Worktree, { setup, copy }: Recipe): string {
  return digest(JSON.stringify([source.gitDir, setup, copy, environmentDigest(source.env)]));
}

/** Whether the artifacts are what `copy` and `setup` would provide now. It deletes the folders that tools have put among them. */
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
  for (const folder of found?.newFolders ?? []) discard(home, folder);
  return found !== null;
}

/** The folders that tools have put among the artifacts. Null if anyone has changed the artifacts themselves. */
export async function surveyIfUnchanged(dir: string, artifacts: Artifacts): Promise<Pick<Survey, 'newFolders'> | null> {
  const { provided, at, footprint, isPartial } = artifacts;
  if (provided.some((path) => !statOf(onDisk(dir, path)))) return null;
  const [copies, made] = partition(artifacts);
  const [ofCopies, ofSetup] = [await survey(dir, copies, at), await survey(dir, made, at, isPartial)];
  if (Math.max(ofCopies.changedAt, ofSetup.changedAt) > at) return null;
  if (ofSetup.files !== footprint?.files || ofSetup.bytes !== footprint.bytes) return null;
  return { newFolders: [...ofCopies.newFolders, ...ofSetup.newFolders] };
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

/** Whether the whole set-up has passed in this worktree. */
export function isSetUp({ record: { artifacts } }: Worktree): boolean {
  return Boolean(artifacts?.recipe) && !artifacts?.isPartial;
}

export function withoutArtifacts({ record }: Worktree, untracked: RawPath[]): RawPath[] {
  const provided = new PathSet(record.artifacts?.provided ?? []);
  return untracked.filter((path) => !provided.covers(path));
}

/** The provided paths that are copied files, and the others. */
export function partition({ copied, provided }: Pick<Artifacts, 'copied' | 'provided'>): [RawPath[], RawPath[]] {
  const copies = new PathSet(copied);
  return [provided.filter((path) => copies.covers(path)), provided.filter((path) => !copies.covers(path))];
}

/** What another task may have of them. */
export function dependenciesAmong(artifacts: Artifacts | null): Artifacts | null {
  if (!artifacts?.isReusable) return artifacts?.packages ?? null;
  return { ...artifacts, copied: [], provided: partition(artifacts)[1] };
}
