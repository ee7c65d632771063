import { type Git, gitFailure } from './git.ts';

/** It commits as the user or, where they have no identity, as heeler. */
export async function commitTree(
  git: Git,
  tree: string,
  parents: string[],
  message: string,
  sign = false,
): Promise<string> {
  const args = ['commit-tree', ...(sign ? ['--gpg-sign'] : []), ...parents.flatMap((parent) => ['-p', parent]), tree];
  const text = `${message.trim()}\n`;
  const { exit, stdout } = await git.with({}, { 'user.useConfigOnly': true }).attempt(args, text);
  if (exit === 0) return stdout.toString().trim();
  const hasName = (await git.attempt(['config', 'user.name'])).stdout.toString().trim() !== '';
  return git.with({}, { 'user.useConfigOnly': false, ...(!hasName && { 'user.name': 'heeler' }) }).run(args, text);
}

/** Of two commits' ids. Null if they have no history in common. */
export async function mergeBase(git: Git, one: string, other: string): Promise<string | null> {
  if (one === other) return one;
  const args = ['merge-base', one, other];
  const execution = await git.attempt(args);
  if (execution.exit !== 0 && execution.exit !== 1) throw gitFailure(args, execution);
  return execution.stdout.toString().trim() || null;
}

/** The commits that `heads` hold and `known` lack, each with its parents. A known one may have been pruned. */
export async function commitsBeyond(git: Git, heads: string[], known: string[]): Promise<Map<string, string[]>> {
  if (heads.every((head) => known.includes(head))) return new Map();
  const lines = await git.lines(['rev-list', '--parents', '--ignore-missing', '--stdin'], rangeOf(heads, known));
  return new Map(lines.map((line) => line.split(' ')).map(([commit = '', ...parents]) => [commit, parents]));
}

/** The newest commits that `heads` have taken from `others`, and that `known` lack. */
export async function takenFrom(git: Git, heads: string[], known: string[], others: string[]): Promise<string[]> {
  const all = await commitsBeyond(git, heads, known);
  if (all.size === 0) return [];
  const own = await commitsBeyond(git, heads, [...known, ...others]);
  const taken = [...all].filter(([commit]) => !own.has(commit));
  const older = new Set(taken.flatMap(([, parents]) => parents));
  return taken.map(([commit]) => commit).filter((commit) => !older.has(commit));
}

/** The input for `rev-list --stdin`. */
export function rangeOf(heads: string[], known: string[]): string {
  return [...heads, ...known.map((commit) => `^${commit}`)].map((line) => `${line}\n`).join('');
}
