import { existsSync, readdirSync, renameSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import type { Fleet } from '../../../core/fleet.ts';
import type { Lease } from '../../../core/pool/state.ts';
import { changesBetween } from '../../../platform/git/changes.ts';
import { onDisk, PathSet } from '../../../platform/git/paths.ts';
import { executeSystemTool } from '../../../platform/system/execute.ts';
import { readJson } from '../../../platform/system/files.ts';
import type { Home } from '../../../platform/system/home.ts';
import { discard } from '../../../platform/system/trash.ts';
import { dependenciesAmong } from './artifacts.ts';
import { foldersInPool, recordFileIn } from './layout.ts';
import { untrackedPaths } from './snapshot.ts';
import type { Worktree, WorktreeRecord } from './worktree.ts';

// A workspace in the pool holds nobody's work, and may be deleted at any time.

/** Git does not write a file again when only these have changed. */
const CHECKOUT_RULES = /(^|\/)\.(gitattributes|gitmodules)$/;

/** Leaves only the tracked files and the dependencies of a worktree that is being removed, and moves it to the pool. */
export async function putIntoPool(closing: Worktree): Promise<void> {
  const { home, dir, poolName, record } = closing;
  // A submodule has a git directory and files of its own, which would all have to be cleaned too.
  if (poolName === null || record.isSwitching || existsSync(join(dir, '.gitmodules'))) return;
  const artifacts = dependenciesAmong(record.artifacts);
  const kept = new PathSet(artifacts?.provided ?? []);
  discard(home, closing.gitDir.path);
  const [untracked, bytes] = await Promise.all([untrackedPaths(closing.git), record.bytes ?? trackedBytes(closing)]);
  for (const path of untracked.filter((each) => !kept.covers(each))) discard(home, onDisk(dir, path));
  rmSync(closing.copiedTipsFile, { force: true });
  closing.write({
    head: record.head,
    isSwitching: false,
    merging: [],
    conflicts: [],
    branchAt: null,
    artifacts,
    bytes,
  });
  renameSync(dir, closing.movedAside('opening').dir);
  discard(home, join(home.pool, poolName));
  renameSync(closing.sideDir, join(home.pool, poolName));
}

async function trackedBytes({ dir, record }: Worktree): Promise<number> {
  const { stdout } = await executeSystemTool('du', ['-sk', '.'], dir);
  return Math.max(0, Number.parseInt(stdout.toString(), 10) * 1024 - (record.artifacts?.footprint?.bytes ?? 0)) || 0;
}

/** Makes the pool's workspace of that name this worktree's start, if it is there and fits the commit. */
export async function takeFromPool(opening: Worktree, commit: string): Promise<WorktreeRecord | null> {
  const { home, poolName, repository } = opening;
  const record = poolName === null ? undefined : recordInPool(home, poolName);
  if (poolName === null || !record) return null;
  // The user may have pruned the commit that it holds.
  const changes = record.head === commit ? [] : await changesBetween(repository, record.head, commit).catch(() => null);
  if (changes?.some(({ path }) => CHECKOUT_RULES.test(path)) ?? true) {
    discard(home, join(home.pool, poolName));
    return null;
  }
  renameSync(join(home.pool, poolName), opening.sideDir);
  return record;
}

/** The size of the leased workspace, if it lies in the pool. */
export function pooledBytes(home: Home, lease: Lease | null): number | undefined {
  const record = lease && recordInPool(home, lease.name);
  return record ? (record.bytes ?? 0) + (record.artifacts?.footprint?.bytes ?? 0) : undefined;
}

/** Deletes the workspaces that the core does not know of, as after a crash. */
export function sweepPool(home: Home, fleet: Fleet): void {
  const known = fleet.pooledNames();
  for (const name of readdirSync(home.pool)) if (!known.has(name)) discard(home, join(home.pool, name));
}

function recordInPool(home: Home, name: string): WorktreeRecord | undefined {
  return readJson(recordFileIn(foldersInPool(home, name)));
}
