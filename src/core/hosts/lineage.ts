import type { Parent, ParentResult, Spec } from '../task/task.ts';

/** Where a task's commits can be found. */
type Source = Pick<Spec, 'gitDir' | 'remote' | 'home'>;

/** Whether a task can start from commits that were made at `source`. Two hosts may have one path for different things. */
export function canInherit(spec: Source, source: Source): boolean {
  const isSameCheckout = source.gitDir === spec.gitDir && (source.home ?? spec.home) === spec.home;
  return isSameCheckout || Boolean(spec.remote && source.remote && bare(spec.remote) === bare(source.remote));
}

export interface Inherited extends ParentResult {
  id: string;
  commit: string;
}

/**
 * The work that a task takes in at its start. From another repository only a summary carries over. What was merged into
 * the same target comes with that, or has been removed by the user.
 */
export function inheritance(spec: Spec, parents: Parent[]): Inherited[] {
  return parents.flatMap(({ id, result }) => {
    if (!result?.commit || !canInherit(spec, result)) return [];
    const isOnTarget =
      result.mergedInto !== null && result.mergedInto === spec.target && !result.remote === !spec.remote;
    return isOnTarget ? [] : { ...result, id, commit: result.commit };
  });
}

/** One host clones over SSH and another over HTTPS, with or without ".git", and both mean one repository. */
function bare(url: string): string {
  const [, server = '', path = url] =
    /^\w+:\/\/(?:[^/]*@)?([^/:]*)(?::\d+)?(\/.*)$/.exec(url) ?? /^(?:[^/:]*@)?([^/:]+):(.*)$/.exec(url) ?? [];
  return `${server.toLowerCase()} ${path.replace(/^\/+|(\/?\.git)?\/*$/g, '')}`;
}
