import type { Integration, JobResult, QueueJob } from '../core/jobs.ts';
import type { MergeQueue } from '../core/merge/queue.ts';
import type { Check, Task } from '../core/task/task.ts';
import { advance } from '../git/advance.ts';
import { rewind } from '../git/furnishings.ts';
import { droppedStart, mergeCleanly } from '../git/merge.ts';
import { targetRef } from '../git/target.ts';
import type { Worktree } from '../git/worktree.ts';
import { compareWithBase } from './baseline.ts';
import type { Scope } from './scope.ts';
import { verifyCommit } from './verify.ts';

/** Does one step for a batch, in the queue's own worktree. */
export function performForBatch(
  scope: Scope,
  queue: MergeQueue,
  batch: Task[],
  job: Exclude<QueueJob, { kind: 'release' }>,
): Promise<JobResult> {
  const worktree = scope.worktree(queue.name);
  const target = scope.task.spec.target as string;
  if (job.kind === 'integrate') return integrate(worktree, target, batch);
  if (job.kind === 'advance') return advance(worktree.home, worktree.repository, target, job.from, job.to);
  return verify(scope, worktree, job.commit, job.checks, batch.length === 1 ? (queue.candidate?.tip ?? null) : null);
}

async function integrate(worktree: Worktree, target: string, batch: Task[]): Promise<Integration> {
  const [tip] = await worktree.repository.resolve([targetRef(batch[0] as Task)]);
  if (!tip) throw new Error(`the target branch ${target} no longer exists`);
  const [first] = batch;
  const own = first?.work?.commit;
  if (batch.length === 1 && own && first.origin?.tip === tip && (await worktree.repository.isAncestor(tip, own))) {
    return { kind: 'integrated', tip, commit: own, sameTree: [first.id], conflicts: [] };
  }

  await moveTo(worktree, tip);
  const git = await worktree.git.asCommitter();
  const conflicts: Integration['conflicts'] = [];
  const dropped = new Map<string | null | undefined, string | undefined>();
  for (const { id, spec, work, origin } of batch) {
    if (!dropped.has(origin?.tip)) dropped.set(origin?.tip, await droppedStart(git, origin?.tip, tip));
    const files = await mergeCleanly(git, {
      commit: work?.commit as string,
      message: `Merge ${id}: ${spec.title}`,
      after: dropped.get(origin?.tip),
    });
    if (files.length > 0) conflicts.push({ task: id, files: files.slice(0, 100) });
  }
  const [commit, tree, ...ownTrees] = await git.resolve([
    'HEAD',
    'HEAD^{tree}',
    ...batch.map(({ work }) => `${work?.commit}^{tree}`),
  ]);
  const sameTree = batch.filter((_, index) => ownTrees[index] === tree).map(({ id }) => id);
  return { kind: 'integrated', tip, commit: commit as string, sameTree, conflicts };
}

async function moveTo(worktree: Worktree, commit: string): Promise<void> {
  if (!worktree.exists()) return worktree.create(['--detach', commit]);
  worktree.repair(null);
  return rewind(worktree, commit);
}

/** `tip` is given when the batch is one task, which may then be cleared of a failure that the target has by itself. */
async function verify(
  scope: Scope,
  worktree: Worktree,
  commit: string,
  checks: Check[],
  tip: string | null,
): Promise<JobResult> {
  await scope.once('checkout', async () => {
    await moveTo(worktree, commit);
    await worktree.updateSubmodules();
  });
  const results = await verifyCommit(scope, worktree, commit, checks, tip === null);
  return { kind: 'verified', results: tip === null ? results : await compareWithBase(scope, checks, results, tip) };
}
