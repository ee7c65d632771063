import { branchOf } from '../../core/ids.ts';
import { upstreamOf } from '../../core/task/task.ts';
import { trackingRef } from '../../platform/git/target.ts';
import { allToTheEnd } from '../../platform/system/promises.ts';
import type { JobContext } from './context.ts';

/** Fetches what a task that is meant for a pull request starts from, or must take in. */
export async function fetchForPull(context: JobContext): Promise<void> {
  const { task } = context;
  const upstream = task.gate.mergeVia === 'pr' && upstreamOf(task);
  if (!upstream || (task.origin && !task.behindTarget && !task.behindBranch)) return;
  await context.once('fetch-for-pull', () => fetchTips(context, upstream, task.behindBranch));
}

/** The remote's target and the task's branch there, which is null if it is not there or not wanted. */
export async function fetchTips(
  context: JobContext,
  upstream: string,
  wantsBranch = false,
): Promise<[target: string, branch: string | null]> {
  const { id, spec, gate } = context.task;
  const fetchBranch = async (): Promise<string | null> => {
    const tip = await (await context.remote(gate.remote)).fetch(branchOf(id));
    if (tip === null) await context.repository.run(['update-ref', '-d', trackingRef(gate.remote, branchOf(id))]);
    return tip;
  };
  const fetchTarget = async (): Promise<string> => (await context.remote(upstream)).fetchTarget(`${spec.target}`);
  return explained(context, allToTheEnd([fetchTarget(), wantsBranch ? fetchBranch() : Promise.resolve(null)]));
}

/** When git fails because a token has expired or a repository has gone, the forge says so better, and is waited for. */
export async function explained<Value>({ task, resources }: JobContext, work: Promise<Value>): Promise<Value> {
  try {
    return await work;
  } catch (error) {
    if (task.gate.forge) await (await resources.forges()).reach(task.gate.forge);
    throw error;
  }
}
