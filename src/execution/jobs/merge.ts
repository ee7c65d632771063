import { inheritance } from '../../core/hosts/lineage.ts';
import type { Integration, QueueJob, QueueResult } from '../../core/jobs.ts';
import type { MergeQueue } from '../../core/merge/state.ts';
import type { Check, Task } from '../../core/task/task.ts';
import { advance } from '../../platform/git/advance.ts';
import { targetTip } from '../../platform/git/target.ts';
import type { Home } from '../../platform/system/home.ts';
import { placeOf, removedUnder } from '../workspace/branch/take-in.ts';
import { createAfresh, requireRepository, scratchWorktree } from '../workspace/worktree/open.ts';
import { removeWorktree } from '../workspace/worktree/remove.ts';
import { checkCommit } from '../workspace/worktree/set-up.ts';
import { Worktree } from '../workspace/worktree/worktree.ts';
import { compareWithBase } from './baseline.ts';
import type { JobContext } from './context.ts';
import { checkerOf } from './verify.ts';
import { workspaceContextOf } from './workspace.ts';

/** Holds the queue's merge commit, so that the user's `git gc` does not take it while it is checked. */
function candidateRef(queue: string): string {
  return `refs/heeler/${queue}`;
}

/** Does one step for a batch. Only the checks need the queue's worktree. */
export async function performForBatch(
  context: JobContext,
  queue: MergeQueue,
  batch: Task[],
  job: Exclude<QueueJob, { kind: 'release' }>,
): Promise<QueueResult> {
  const worktree = scratchWorktree(workspaceContextOf(context), queue.name);
  requireRepository(worktree);
  if (job.kind === 'integrate') return integrate(worktree, batch);
  const { home, repository } = worktree;
  const { checkout, target } = context.task.spec;
  if (job.kind === 'advance') return advance({ home, repository, checkout }, target as string, job.from, job.to);
  return verify(context, worktree, job.commit, job.checks, batch.length === 1 ? (queue.candidate?.tip ?? null) : null);
}

export async function releaseQueue(home: Home, name: string, gitDir: string): Promise<void> {
  const worktree = new Worktree(home, name, { gitDir, checkout: gitDir, env: process.env }, null);
  await removeWorktree(worktree);
  // The repository may have gone.
  await worktree.repository.attempt(['update-ref', '-d', candidateRef(name)]).catch(() => {});
}

async function integrate({ repository, merger, name }: Worktree, batch: Task[]): Promise<Integration> {
  const tip = await targetTip(repository, batch[0] as Task);
  const conflicts: Integration['conflicts'] = [];
  const removed = new Map<string, string[]>();
  const carried: string[] = [];
  let head = tip;
  for (const task of batch) {
    const { id, spec, work, origin, parents } = task;
    // Most tasks of a batch began at one commit.
    const foundation = parents.length > 0 ? id : `${origin?.tip}`;
    const without = removed.get(foundation) ?? (await removedUnder(repository, task, placeOf(task), tip));
    removed.set(foundation, without);
    const incoming = { commit: work?.commit as string, message: `Merge ${id}: ${spec.title}`, without };
    const { commit, conflict } = await merger.merge(head, incoming);
    if (conflict) conflicts.push({ task: id, files: conflict.files.slice(0, 100) });
    else
      carried.push(
        ...inheritance(spec, parents).flatMap((parent) => (without.includes(parent.commit) ? [] : parent.commit)),
      );
    head = commit;
  }

  const integrated = { kind: 'integrated', tip, commit: head, conflicts, carried } as const;
  const own = batch.filter(({ work }) => work?.commit === head);
  if (own.length > 0) return { ...integrated, sameTree: own.map(({ id }) => id) };
  const [[tree, ...trees]] = await Promise.all([
    repository.resolve([head, ...batch.map(({ work }) => work?.commit)].map((commit) => `${commit}^{tree}`)),
    repository.run(['update-ref', candidateRef(name), head]),
  ]);
  const sameTree = batch.filter((_, index) => trees[index] === tree).map(({ id }) => id);
  return { ...integrated, sameTree };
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
