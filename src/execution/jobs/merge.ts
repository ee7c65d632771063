import { required } from '../../core/errors.ts';
import type { QueueJob, QueueResult } from '../../core/jobs.ts';
import type { MergeQueue } from '../../core/merge/state.ts';
import type { Check } from '../../core/task/checks.ts';
import type { Task } from '../../core/task/task.ts';
import { advance } from '../../platform/git/advance.ts';
import type { Home } from '../../platform/system/home.ts';
import { createAfresh, requireRepository, scratchWorktree } from '../workspace/worktree/open.ts';
import { removeWorktree } from '../workspace/worktree/remove.ts';
import { checkCommit } from '../workspace/worktree/set-up.ts';
import { Worktree } from '../workspace/worktree/worktree.ts';
import { compareWithBase } from './baseline.ts';
import type { JobContext } from './context.ts';
import { candidateRef, integrate } from './integrate.ts';
import { checkerOf } from './verify.ts';
import { workspaceContextOf } from './workspace.ts';

/** Does one step for a batch. Only the checks need the queue's worktree. */
export async function performForBatch(
  context: JobContext,
  queue: MergeQueue,
  batch: Task[],
  job: Exclude<QueueJob, { kind: 'release' }>,
): Promise<QueueResult> {
  const worktree = scratchWorktree(workspaceContextOf(context), queue.name);
  requireRepository(worktree);
  if (job.kind === 'integrate') return integrate(worktree, context.task, batch);
  const { home, repository } = worktree;
  const { checkout, target } = context.task.spec;
  if (job.kind === 'advance')
    return advance({ home, repository, checkout }, required(target, 'the target'), job.from, job.to);
  return verify(context, worktree, job.commit, job.checks, batch.length === 1 ? (queue.candidate?.tip ?? null) : null);
}

export async function releaseQueue(home: Home, name: string, gitDir: string): Promise<void> {
  const worktree = new Worktree(home, name, { gitDir, checkout: gitDir, env: process.env }, null);
  await removeWorktree(worktree);
  // The repository may have gone.
  await worktree.repository.attempt(['update-ref', '-d', candidateRef(name)]).catch(() => {});
}

/** `tip` is given when the batch is one task, which may then be cleared of a failure that the target has by itself. */
async function verify(
  context: JobContext,
  worktree: Worktree,
  commit: string,
  checks: Check[],
  tip: string | null,
): Promise<QueueResult> {
  await context.once('checkout', async () => {
    const [head] = worktree.exists() ? await worktree.repository.resolve([`${worktree.record.head}^{commit}`]) : [];
    if (!head) await createAfresh(worktree, commit);
  });
  const results = await checkCommit(
    workspaceContextOf(context),
    worktree,
    commit,
    checkerOf(context, checks, tip === null),
  );
  return { kind: 'verified', results: tip === null ? results : await compareWithBase(context, checks, results, tip) };
}
