import type { Parent, ParentResult, Spec } from '../task/task.ts';

/** Where a task's commits can be found. */
type Source = Pick<Spec, 'gitDir' | 'remote' | 'home'>;

/** Whether a task can start from commits made at `source`. Equal paths on two hosts are not one repository. */
export function canInherit(spec: Source, source: Source): boolean {
  const isSameCheckout = source.gitDir === spec.gitDir && (source.home ?? spec.home) === spec.home;
  return isSameCheckout || Boolean(spec.remote && source.remote && bare(spec.remote) === bare(source.remote));
}

export interface Inherited extends ParentResult {
  id: string;
  commit: string;
}

/**
 * The parents' commits that a task starts from. A parent in another repository passes on only its summary. Work
 * merged into the same target is left out: the target has it, unless the user removed it.
 */
export function inheritance(spec: Spec, parents: Parent[]): Inherited[] {
  return parents.flatMap(({ id, result }) => {
    if (!result?.commit || !canInherit(spec, result)) return [];
    const isOnTarget =
      result.mergedInto !== null && result.mergedInto === spec.target && !result.remote === !spec.remote;
    return isOnTarget ? [] : { ...result, id, commit: result.commit };
  });
}

/** Normalises a remote URL, so that its SSH and HTTPS forms, with or without ".git", are equal. */
function bare(url: string): string {
  const [, server = '', path = url] =
    /^\w+:\/\/(?:[^/]*@)?([^/:]*)(?::\d+)?(\/.*)$/.exec(url) ?? /^(?:[^/:]*@)?([^/:]+):(.*)$/.exec(url) ?? [];
  return `${server.toLowerCase()} ${path.replace(/^\/+|(\/?\.git)?\/*$/g, '')}`;
}
