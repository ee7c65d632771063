import { required } from '../../core/errors.ts';
import { branchOf } from '../../core/ids.ts';
import type { ResultFor } from '../../core/jobs.ts';
import { commitOf, type Task, upstreamOf } from '../../core/task/task.ts';
import { branchRef, type Git } from '../../platform/git/git.ts';
import { placeOf, refuseToRevive, removedUnder } from '../workspace/branch/take-in.ts';
import { keepCommit } from '../workspace/worktree/keep.ts';
import { taskWorktree } from '../workspace/worktree/open.ts';
import type { JobContext } from './context.ts';
import { proposeWithGh, runInCheckout } from './gh.ts';
import { explained, fetchTips } from './remotes.ts';
import { workspaceContextOf } from './workspace.ts';

/** Pushes the checked commit and opens a pull request for it, unless one is open already. */
export async function publish(context: JobContext): Promise<ResultFor<'publish'>> {
  const { task, repository, callerEnv } = context;
  const [commit, { forge, remote }] = [commitOf(task), task.gate];
  const forges = forge && (await context.resources.forges());
  const over = await forges?.beforePush(context);
  if (over?.state === 'merged' && over.head !== commit && task.pushed !== commit)
    await keepCommit(taskWorktree(workspaceContextOf(context)), commit, 'work that came too late for its pull request');
  if (over) return { kind: 'looked', sighting: over };

  const [targetTip, tip] = await fetchTips(context, required(upstreamOf(task), 'the remote'), true);
  if (tip !== null && tip !== commit && !(await mayReplace(repository, task, tip))) {
    await refuseToRevive(repository, task, tip, targetTip);
    return { kind: 'overtaken' };
  }
  if ((await removedUnder(repository, task, placeOf(task), targetTip)).length > 0) return { kind: 'outdated' };

  if (tip !== commit) {
    const ref = branchRef(branchOf(task.id));
    const access = forge && (await forges?.gitAccess(forge, callerEnv));
    const push = ['push', '--quiet', `--force-with-lease=${ref}:${tip ?? ''}`, remote, `${commit}:${ref}`];
    await explained(context, runInCheckout(context, 'git', push, access));
  }
  const isShared = (tip !== null && tip !== (task.pushed ?? commit)) || undefined;
  return { ...(await (forges ? forges.propose(context) : proposeWithGh(context))), isShared };
}

/** Whether the branch can go from `tip` to the work, and neither lose a commit of others nor regain one that they removed. */
async function mayReplace(repository: Git, task: Task, tip: string): Promise<boolean> {
  const [commit, { pushed, sharesBranch }] = [commitOf(task), task];
  if (tip === pushed && !sharesBranch) return true;
  if (!(await repository.isAncestor(tip, commit))) return false;
  const wasRewritten = pushed !== undefined && !(await repository.isAncestor(pushed, tip));
  return !(wasRewritten && (await repository.isAncestor(pushed, commit)));
}
