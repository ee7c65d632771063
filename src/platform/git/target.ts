import type { Task } from '../../core/task/task.ts';
import { branchRef, type Git } from './git.ts';
import { copiesBeyond, originalsBeyond, takenFrom } from './history.ts';

export function trackingRef(remote: string, branch: string): string {
  return `refs/remotes/${remote}/${branch}`;
}

/** Work that travels starts from the remote's branch, which is the same on every host. */
export function targetRef({ spec, gate }: Task): string {
  if (spec.target === null) return `${spec.addedOn}`;
  return spec.remote ? trackingRef(gate.remote, spec.target) : branchRef(spec.target);
}

export async function targetTip(repository: Git, task: Task): Promise<string> {
  const [tip] = await repository.resolve([targetRef(task)]);
  return tip ?? missingTarget(task);
}

export function missingTarget({ spec }: Task): never {
  throw new Error(`the target branch ${spec.target} no longer exists`);
}

/** Some work, the commit at which it started, and the work of other tasks that it has taken in. */
export interface Lineage {
  commit: string;
  start: string | null;
  inherited: string[];
}

/**
 * The newest commits under the work that must not reach the target with it. These are its start, if the target lacks
 * that, and any inherited work that the target once had and has lost, which only its reflog remembers.
 */
export async function commitsToLeaveOut(repository: Git, task: Task, tip: string, lineage: Lineage): Promise<string[]> {
  const { commit, start, inherited } = lineage;
  const starts = start === null ? [] : [start];
  if (inherited.length === 0 || task.spec.target === null) return takenFrom(repository, starts, [tip], starts);

  const earlierTips = await repository.lines(['rev-list', '--walk-reflogs', targetRef(task), '--']);
  // Inherited work may have reached the target as a copy, and this work may hold another copy of it.
  const [lostOriginals, ownCopies] = await Promise.all([
    originalsBeyond(repository, earlierTips, [tip]),
    copiesBeyond(repository, [commit], [tip]),
  ]);
  const others = [...starts, ...earlierTips, ...lostOriginals];
  const removed = await takenFrom(repository, [...starts, ...inherited], [tip], others);
  const copies = [...ownCopies].filter(([, original]) => inherited.includes(original) && removed.includes(original));
  return [...removed, ...copies.map(([copy]) => copy)];
}
