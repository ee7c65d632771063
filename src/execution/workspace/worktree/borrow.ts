import { once } from 'node:events';
import { mkdirSync, renameSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { onDisk, type RawPath, readable, withoutSlash } from '../../../platform/git/paths.ts';
import { executeSystemTool } from '../../../platform/system/execute.ts';
import { fileWatershed } from '../../../platform/system/file-clock.ts';
import { readJson } from '../../../platform/system/files.ts';
import type { Home } from '../../../platform/system/home.ts';
import { discard } from '../../../platform/system/trash.ts';
import { dependenciesAmong, fitsCommit, portableRecipeOf, type Recipe, surveyIfUnchanged } from './artifacts.ts';
import { type Folders, foldersOfAllWorkspaces, recordFileIn } from './layout.ts';
import { adoptArtifacts, settingsDirIn } from './record-artifacts.ts';
import type { Artifacts, Worktree, WorktreeRecord } from './worktree.ts';

// To copy what npm has installed in another workspace is several times faster than to install it again.
// A copy shares no file with its source, so nothing that a task does to either reaches the other.

/** Another workspace, in use or in the pool. */
interface Lender extends Folders {
  artifacts: Artifacts;
}

/** Gives a worktree with no dependencies a copy of ones that fit its commit and that nobody has touched, if there are any. */
export async function borrowDependencies(
  worktree: Worktree,
  recipe: Recipe,
  { copied, copyStamp }: Pick<Artifacts, 'copied' | 'copyStamp'>,
): Promise<boolean> {
  const portableAs = portableRecipeOf(worktree, recipe);
  const staging = join(worktree.sideDir, 'borrowed');
  for (const lender of lendersIn(worktree.home)) {
    const { artifacts } = lender;
    if (artifacts.portableAs !== portableAs || artifacts.copyStamp !== copyStamp) continue;
    if (!(await fitsCommit(worktree, artifacts, `${recipe.setup}`))) continue;
    const hasCopy = await copyFrom(worktree, lender, staging).catch(() => false);
    if (hasCopy) {
      for (const path of artifacts.provided) moveIn(worktree, staging, path);
      const own = { ...artifacts, at: await fileWatershed(worktree.home) };
      await adoptArtifacts(worktree, recipe, own, copied);
    }
    discard(worktree.home, staging);
    if (hasCopy) return true;
  }
  return false;
}

function* lendersIn(home: Home): Generator<Lender> {
  for (const folders of foldersOfAllWorkspaces(home)) {
    const artifacts = dependenciesAmong(readJson<WorktreeRecord>(recordFileIn(folders))?.artifacts ?? null);
    if (artifacts) yield { ...folders, artifacts };
  }
}

/** The lender may be changed or moved at any moment, so it is looked at again afterwards. */
async function copyFrom(worktree: Worktree, { dir, sideDir, artifacts }: Lender, staging: string): Promise<boolean> {
  const [{ home }, settingsDir] = [worktree, settingsDirIn(worktree.sideDir)];
  if (!(await surveyIfUnchanged(dir, artifacts))) return false;
  for (const path of [staging, settingsDir]) discard(home, path);
  await copyTree(settingsDirIn(sideDir), settingsDir);
  for (const path of artifacts.provided.map((each) => readable(withoutSlash(each))))
    await copyTree(join(dir, path), join(staging, path));
  const source = await surveyIfUnchanged(dir, artifacts);
  for (const folder of source?.newFolders ?? []) discard(home, staging + folder.slice(dir.length));
  return source !== null && (await surveyIfUnchanged(staging, { ...artifacts, at: Infinity })) !== null;
}

/** Node's own `cp` is several times slower, and keeps no hard links. */
async function copyTree(from: string, to: string): Promise<void> {
  mkdirSync(dirname(to), { recursive: true });
  const { exit, stderr } = await executeSystemTool('cp', ['-a', '--', from, to]);
  if (exit !== 0) throw new Error(stderr);
}

function moveIn({ home, dir }: Worktree, staging: string, path: RawPath): void {
  discard(home, onDisk(dir, path));
  mkdirSync(onDisk(dir, dirname(path)), { recursive: true });
  renameSync(onDisk(staging, path), onDisk(dir, path));
}

const firstInstalls = new Map<string, Promise<unknown>>();
/** The recipes whose last install could not be lent. */
const unlent = new Set<string>();

/** Of the worktrees that need the same install at once, one goes first, so that the others can borrow from it. */
export async function afterFirstInstall<Result>(
  worktree: Worktree,
  recipe: Recipe,
  abort: AbortSignal,
  install: () => Promise<Result>,
): Promise<Result> {
  const portableAs = portableRecipeOf(worktree, recipe);
  const key = `${portableAs} ${worktree.record.head}`;
  const first = firstInstalls.get(key);
  if (first && !unlent.has(portableAs) && !abort.aborted) await Promise.race([first, once(abort, 'abort')]);
  if (first) return install();

  const result = install();
  firstInstalls.set(key, Promise.allSettled([result]));
  return result.finally(() => {
    firstInstalls.delete(key);
    if (dependenciesAmong(worktree.record.artifacts)?.portableAs) unlent.delete(portableAs);
    else unlent.add(portableAs);
  });
}
