import type { Parent, Spec } from '../task/task.ts';

/** Where a task's commits can be found. */
type Source = Pick<Spec, 'gitDir' | 'remote' | 'home'>;

/** Whether a task can start from commits that were made at `source`. Two hosts may have one path for different things. */
export function canInherit(spec: Source, source: Source): boolean {
  const isSameCheckout = source.gitDir === spec.gitDir && (source.home ?? spec.home) === spec.home;
  return isSameCheckout || Boolean(spec.remote && source.remote && bare(spec.remote) === bare(source.remote));
}

/** The commits that a task starts from. From a task in another repository only the summary carries over. */
export function inheritance(spec: Spec, parents: Parent[]): { id: string; commit: string; isPushed: boolean }[] {
  return parents.flatMap(({ id, result }) =>
    result?.commit && canInherit(spec, result)
      ? { id, commit: result.commit, isPushed: result.remote !== undefined }
      : [],
  );
}

/** One host clones over SSH and another over HTTPS, with or without ".git", and both mean one repository. */
function bare(url: string): string {
  const [, server = '', path = url] =
    /^\w+:\/\/(?:[^/]*@)?([^/:]*)(?::\d+)?(\/.*)$/.exec(url) ?? /^(?:[^/:]*@)?([^/:]+):(.*)$/.exec(url) ?? [];
  return `${server.toLowerCase()} ${path.replace(/^\/+|(\/?\.git)?\/*$/g, '')}`;
}
