import type { Git } from './git.ts';
import { commitTree, rangeOf } from './history.ts';

/** Names a copy's original, and the copy's own tree. One that was amended has another tree, and is no copy any more. */
const TRAILER = 'Heeler-Copy-Of';
const TRAILER_LINE = new RegExp(`^${TRAILER}: (\\w+) (\\w+)$`, 'm');
const TREE_DIGITS = 12;
export const TASK_TRAILER = 'Heeler-Task';
/** Names a commit whose changes a squashed one holds, since its parents do not. */
export const WORK_TRAILER = 'Heeler-Work';
const WORK_LINES = new RegExp(`(?<=^${WORK_TRAILER}: )[0-9a-f]{40,}$`, 'gm');

export interface Commit {
  id: string;
  /** The first commit in its line of copies, or itself. */
  original: string;
  /** The commits that were squashed into it, where other work may rest on those. */
  squashed: string[];
  parents: string[];
  author: Record<`GIT_AUTHOR_${'NAME' | 'EMAIL' | 'DATE'}`, string>;
  message: string;
}

/** The commits that `heads` hold and `known` lack, parents first. Any of those may have been pruned. */
export async function readCommits(git: Git, heads: string[], known: string[]): Promise<Commit[]> {
  if (heads.every((head) => known.includes(head))) return [];
  const format = ['--no-commit-header', '--date=raw', '--format=%x00%H%n%T%n%P%n%an%n%ae%n%ad%n%B'];
  const range = ['--topo-order', '--reverse', '--ignore-missing', '--stdin'];
  const [, ...records] = (await git.run(['rev-list', ...format, ...range], rangeOf(heads, known))).split('\0');
  return records.map((record) => {
    const [id = '', tree = '', parents = '', name = '', email = '', date = '', ...lines] = record.split('\n');
    const message = lines.join('\n');
    const [, original = id, copiedTree] = TRAILER_LINE.exec(message) ?? [];
    return {
      id,
      original: copiedTree === tree.slice(0, TREE_DIGITS) ? original : id,
      squashed: message.match(WORK_LINES) ?? [],
      parents: parents.split(' '),
      author: { GIT_AUTHOR_NAME: name, GIT_AUTHOR_EMAIL: email, GIT_AUTHOR_DATE: date },
      message: message.replace(TRAILER_LINE, '').trim(),
    };
  });
}

export function commitCopy(git: Git, of: Commit, tree: string, parents: string[]): Promise<string> {
  const trailer = `${TRAILER}: ${of.original} ${tree.slice(0, TREE_DIGITS)}`;
  return commitTree(git.with(of.author), tree, parents, `${of.message}\n\n${trailer}`);
}
