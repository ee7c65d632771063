import type { Run } from '../../../core/gate/trial.ts';
import { onDisk, PathSet, type RawPath } from '../../../platform/git/paths.ts';
import { listCopies } from '../../../platform/secrets/copied.ts';
import { fileWatershed } from '../../../platform/system/file-clock.ts';
import { statOf } from '../../../platform/system/files.ts';
import { discard } from '../../../platform/system/trash.ts';
import type { WorkspaceContext } from '../workspace.ts';
import { isSetUp, stillFit, withoutArtifacts } from './artifacts.ts';
import { afterFirstInstall, borrowDependencies } from './borrow.ts';
import { isOutputFolder } from './caches.ts';
import { withCapture } from './capture.ts';
import { copyFiles, copyStampOf } from './copy.ts';
import { dropUntracked } from './keep.ts';
import { mayBePortable } from './portable.ts';
import { adoptArtifacts, recordArtifacts } from './record-artifacts.ts';
import { setAside } from './set-aside.ts';
import { beginWatchingReads, readsSince } from './setup-reads.ts';
import { untrackedPaths } from './snapshot.ts';
import { restore } from './switch.ts';
import type { Artifacts, Worktree } from './worktree.ts';

/**
 * A `new` worktree holds the commit and, if it is from the pool, dependencies. Those of a `stale` one are not to be used.
 * A `used` one has been through `clear`.
 */
export type WorktreeState = 'new' | 'stale' | 'used';

/** Takes a used worktree to the commit, and sets aside every other file that is no artifact. */
export async function clear(worktree: Worktree, commit: string): Promise<void> {
  setAside(worktree, withoutArtifacts(worktree, await restore(worktree, commit, 'before the checks or the set-up')));
}

/**
 * Gives a worktree what `copy` and `setup` provide for its commit. Returns the set-up's run if that failed.
 * `step` keeps the set-ups of one job apart. The set-up's edits to tracked files are left in place.
 */
export async function setUp(
  context: WorkspaceContext,
  step: string,
  worktree: Worktree,
  commit: string,
  state: WorktreeState,
): Promise<Run | null> {
  const { gate } = context.task;
  const start = await context.once(`${step}-start`, async () => {
    // A step that is repeated may have copied files already.
    const isUsed = state === 'used' || worktree.record.artifacts?.copied.length;
    if (isUsed && (await keepsArtifacts(context, worktree))) return null;
    const checkout = worktree.repository.in(worktree.source.checkout);
    const paths = await listCopies(worktree.home, checkout, gate.copy);
    const warm = worktree.record.artifacts;
    const provided = new PathSet(warm?.provided ?? []);
    const copied = paths.filter((path) => provided.covers(path) || !statOf(onDisk(worktree.dir, path)));
    const copyStamp = copyStampOf(worktree, copied);
    const isWarm = warm !== null && state !== 'stale' && (await stillFit(worktree, warm, gate, copyStamp));
    if (warm && !isWarm) {
      for (const path of warm.provided) discard(worktree.home, onDisk(worktree.dir, path));
      worktree.update({ artifacts: null });
    }
    await copyIn(worktree, copied);
    if (warm && isWarm) await adoptArtifacts(worktree, gate, warm, copied);
    return isSetUp(worktree) ? null : { copied, copyStamp, isWarm };
  });
  if (start === null) return null;

  if (start.isWarm || state === 'stale' || !mayBePortable(gate.setup))
    return install(context, step, worktree, commit, start);
  return afterFirstInstall(worktree, gate, context.abort, async () => {
    const hasBorrowed = await context.once(`${step}-borrow`, () => borrowDependencies(worktree, gate, start));
    return hasBorrowed && isSetUp(worktree) ? null : install(context, step, worktree, commit, start);
  });
}

async function install(
  context: WorkspaceContext,
  step: string,
  worktree: Worktree,
  commit: string,
  { copied, copyStamp }: Pick<Artifacts, 'copied' | 'copyStamp'>,
): Promise<Run | null> {
  const { gate } = context.task;
  const { watchedFrom, hasPackages } = await context.once(`${step}-watch`, async () => ({
    watchedFrom: gate.setup === null ? 0 : await beginWatchingReads(worktree),
    hasPackages: worktree.record.artifacts?.isPartial,
  }));
  const run = gate.setup === null ? null : await context.runSetup(`${step}-setup`, worktree.dir, hasPackages);
  if (hasPackages && (run?.status === 'failed' || run?.status === 'cannot_run')) {
    // Only a set-up from nothing shows that a fresh clone would fail too.
    await context.once(`${step}-undo`, () => cleanUp(worktree, commit, 'after the set-up'));
    return setUp(context, `${step}-afresh`, worktree, commit, 'stale');
  }
  if (run && run.status !== 'passed') return run;
  await context.once(`${step}-artifacts`, async () => {
    const reads = run ? await readsSince(worktree, watchedFrom) : undefined;
    const withEdits = run ? await editsOfSetup(worktree, commit) : undefined;
    const provided = run || copied.length > 0 ? await untrackedPaths(worktree.git) : [];
    await recordArtifacts(worktree, gate, { copied, copyStamp, provided, reads, withEdits }, watchedFrom);
  });
  return null;
}

/** Artifacts that no longer fit are deleted, but for packages that the set-up may go on from. */
async function keepsArtifacts({ task }: WorkspaceContext, worktree: Worktree): Promise<boolean> {
  const { artifacts } = worktree.record;
  if (!artifacts) return false;
  const copyStamp = copyStampOf(worktree, artifacts.copied);
  if (isSetUp(worktree) && (await stillFit(worktree, artifacts, task.gate, copyStamp))) return true;
  const { packages = null } = artifacts;
  const [provided, staying] = [new PathSet(artifacts.provided), new PathSet(packages?.provided ?? [])];
  const outdated = (await untrackedPaths(worktree.git)).filter(
    (path) => provided.covers(path) && !staying.covers(path),
  );
  await dropUntracked(worktree, outdated);
  worktree.update({ artifacts: packages });
  return false;
}

async function copyIn(worktree: Worktree, copied: RawPath[]): Promise<void> {
  const { head, artifacts } = worktree.record;
  // They must not pass for work, even if the set-up never ends.
  const provided = [...(artifacts?.provided ?? []), ...copied];
  const unfinished = { recipe: null, commit: head, copied, provided, unignored: [], at: Number.MAX_VALUE };
  if (copied.length > 0) worktree.update({ artifacts: unfinished });
  await copyFiles(worktree, copied);
}

/** The commit with the set-up's edits to tracked files, if it made any. */
async function editsOfSetup(worktree: Worktree, commit: string): Promise<string | undefined> {
  // The files' times were changed in order to watch them.
  await worktree.git.attempt(['update-index', '-q', '--ignore-submodules', '--refresh']);
  const found = await withCapture(
    worktree,
    { message: 'What the set-up changed', extent: 'tracked files' },
    async (capture) => capture.commit,
  );
  if (found !== commit) return found;
  await restore(worktree, commit, 'after the set-up', 'tracked files');
  return undefined;
}

/** Takes away all that checks or a set-up have left, but for the artifacts. */
export async function cleanUp(worktree: Worktree, commit: string, when: string): Promise<void> {
  const left = withoutArtifacts(worktree, await restore(worktree, commit, when));
  // To name their usual output in every notice would hide a real loss.
  for (const path of left.filter(isOutputFolder)) discard(worktree.home, onDisk(worktree.dir, path));
  await dropUntracked(worktree, left);
  if (worktree.record.artifacts?.provided.some(isOutputFolder))
    worktree.update({ cleanedAt: await fileWatershed(worktree.home) });
}
