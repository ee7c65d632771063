import type { Task } from '../core/task/task.ts';
import { branchRef } from './git.ts';

export function trackingRef(remote: string, branch: string): string {
  return `refs/remotes/${remote}/${branch}`;
}

/** Work that travels starts from the remote's branch, which is the same on every host. */
export function targetRef({ spec, gate }: Task): string {
  return spec.remote ? trackingRef(gate.remote, `${spec.target}`) : branchRef(`${spec.target}`);
}
