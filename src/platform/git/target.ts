import { type Task, upstreamOf } from '../../core/task/task.ts';
import { plural } from '../../core/text/format.ts';
import { readCommits } from './copies.ts';
import { branchRef, type Git } from './git.ts';
import { takenFrom } from './history.ts';

export function trackingRef(remote: string, branch: string): string {
  return `refs/remotes/${remote}/${branch}`;
}

/** Work that travels, or is meant for a pull request, starts from the remote's branch. */
export function targetRef(task: Task): string {
  const [{ target, addedOn }, upstream] = [task.spec, upstreamOf(task)];
  if (target === null) return `${addedOn}`;
  return upstream ? trackingRef(upstream, target) : branchRef(target);
}

export async function targetTip(repository: Git, task: Task): Promise<string> {
  const [tip] = await repository.resolve([targetRef(task)]);
  return tip ?? missingTarget(task);
}

/** What to tell a user whose own branch is ahead of the remote's. Undefined if the remote's has never been fetched. */
export async function noteOnUnpushed(git: Git, remote: string, target: string): Promise<string | null | undefined> {
  const ahead = await git.attempt([
    'rev-list',
    '--count',
    `${trackingRef(remote, target)}..${branchRef(target)}`,
    '--',
  ]);
  if (ahead.exit !== 0) return undefined;
  const count = Number(ahead.stdout);
  const unseen = `the ${plural(count, 'commit')} of ${target} that you have not pushed`;
  return count > 0 ? `the task starts from ${remote}/${target}, and will not see ${unseen}` : null;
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

/** The originals of the commits that the target has lost at or after that time. Only its reflog remembers them. */
export async function lostFromTarget(repository: Git, task: Task, tip: string, since = 0): Promise<Set<string>> {
  const newestFirst = await repository.lines(['log', '-g', '--date=unix', '--format=%H %gd', targetRef(task), '--']);
  const secondOf = (entry: string): number => Number(/\{(\d+)\}$/.exec(entry)?.[1]);
  const lastBefore = newestFirst.findIndex((entry) => secondOf(entry) < Math.floor(since / 1_000));
  const entries = lastBefore === -1 ? newestFirst : newestFirst.slice(0, lastBefore + 1);
  const tips = entries.map((entry) => entry.slice(0, entry.indexOf(' ')));
  return new Set(
    (await readCommits(repository, tips, [tip])).flatMap(({ original, squashed }) => [original, ...squashed]),
  );
}

/** The commits under some work that are among those originals, or are copies of them. */
export async function heldOf(repository: Git, originals: Set<string>, commit: string, tip: string): Promise<string[]> {
  const commits = originals.size > 0 ? await readCommits(repository, [commit], [tip]) : [];
  return commits.filter(({ id, original }) => originals.has(original) || originals.has(id)).map(({ id }) => id);
}

/**
 * The newest commits under the work that must not reach the target with it. These are its start, if the target lacks
 * that, any inherited work that the target has lost, and any work that it holds as a squashed commit.
 */
export async function commitsToLeaveOut(repository: Git, task: Task, tip: string, lineage: Lineage): Promise<string[]> {
  const { commit, start, inherited } = lineage;
  const removed = start === null ? [] : [start];
  const lost = inherited.length > 0 && task.spec.target !== null ? await lostFromTarget(repository, task, tip) : null;
  if (lost?.size) {
    const originals = (await readCommits(repository, inherited, [tip])).map(({ original }) => original);
    const lostInheritance = new Set([...inherited, ...originals].filter((original) => lost.has(original)));
    removed.push(...(await heldOf(repository, lostInheritance, commit, tip)));
  }
  if (inherited.length > 0 || task.followers.length > 0) {
    const squashed = (await readCommits(repository, [tip], [commit])).flatMap((each) => each.squashed);
    removed.push(...(await heldOf(repository, new Set(squashed), commit, tip)));
  }
  return takenFrom(repository, removed, [tip], removed);
}
