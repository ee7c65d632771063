import { messageOf } from '../core/errors.ts';
import type { Fleet } from '../core/fleet.ts';
import { linkedWorktrees, upgradeWorktree } from '../execution/workspace/worktree/upgrade.ts';
import type { Home } from '../platform/system/home.ts';
import { log } from '../platform/system/log.ts';
import { abandonJob } from './leftovers.ts';

/** Converts the worktrees of a home of format 2. Workers go on; set-ups, checks and reviews start afresh. */
export async function upgradeWorktrees(home: Home, fleet: Fleet): Promise<void> {
  const names = linkedWorktrees(home);
  if (names.length === 0) return;
  for (const { job } of fleet.owedJobs())
    if (['prepare', 'verify', 'review'].includes(job.kind)) await abandonJob(home, job.id);
  for (const name of names)
    await upgradeWorktree(home, name).catch((error) =>
      log(`the worktree ${name} is not converted: ${messageOf(error)}`),
    );
}
