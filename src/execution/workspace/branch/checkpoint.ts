import { originOf } from '../../../core/task/task.ts';
import type { WorkspaceContext } from '../workspace.ts';
import { withCapture } from '../worktree/capture.ts';
import type { Worktree } from '../worktree/worktree.ts';
import { leaksIn } from './leaks.ts';
import { foreignCommits } from './own-work.ts';

/**
 * A commit of the files as they are now, made without disturbing the agent. It throws if that is not fit to leave the
 * machine, which only the final save can put right.
 */
export function checkpointOf(context: WorkspaceContext, worktree: Worktree, message: string): Promise<string> {
  const { base, tip } = originOf(context.task);
  return withCapture(worktree, { message, isInUse: true }, async (capture) => {
    const { commit, state } = capture;
    if (!state.isOnBranch && state.operation) throw new Error(`a ${state.operation} is under way`);
    if ((await foreignCommits(worktree, capture, commit, tip)).length > 0)
      throw new Error('it holds commits of another branch');
    const { secrets, suspects, isInHistory } = await leaksIn(worktree, base, commit, context.secrets());
    if (isInHistory || secrets.length + suspects.length > 0) throw new Error('it may hold a secret');
    return commit;
  });
}
