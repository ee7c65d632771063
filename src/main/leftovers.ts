import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Fleet } from '../core/fleet.ts';
import { Keeper } from '../execution/runs/keeper.ts';
import { ProcessTree } from '../execution/runs/process-tree.ts';
import { gitMarker } from '../platform/git/git.ts';
import { foldersIn } from '../platform/system/files.ts';
import type { Home } from '../platform/system/home.ts';
import { discard } from '../platform/system/trash.ts';

const GIT_TIMEOUT_MS = 30_000;

/** The last daemon's git commands outlive it. Repairing a worktree under one of them would damage it. */
export async function outwaitOldGit(home: Home): Promise<void> {
  const old = ProcessTree.of({ marker: gitMarker(home), born: 0 });
  const deadline = Date.now() + GIT_TIMEOUT_MS;
  while ((await old.members()).length > 0 && Date.now() < deadline) await sleep(10);
  if (Date.now() >= deadline) await old.kill();
}

/** A crash can come between storing a job's result and removing its directory. Or another host has the job by now. */
export async function removeFinishedJobs(home: Home, fleet: Fleet): Promise<void> {
  const owed = new Set(fleet.owedJobs().map(({ job }) => job.id));
  for (const job of foldersIn(home.jobs).filter((name) => !owed.has(name))) await abandonJob(home, job);
}

/** Ends the job's runs and forgets its steps. If it is still owed, it starts afresh. */
export async function abandonJob(home: Home, job: string): Promise<void> {
  const dir = join(home.jobs, job);
  if (!existsSync(dir)) return;
  await Promise.all(foldersIn(dir).map((run) => Keeper.abandon(join(dir, run))));
  discard(home, dir);
}
