import type { Change } from '../../../platform/git/changes.ts';
import type { Git } from '../../../platform/git/git.ts';
import { commitTree } from '../../../platform/git/history.ts';
import { editTree, setIndexEntries } from '../../../platform/git/index-file.ts';
import type { Home } from '../../../platform/system/home.ts';

/** A change to be taken back: wholly, or by giving the file this text. */
export interface Reversal {
  change: Change;
  text?: string;
  /** The text goes to the file's new path, not its old one. */
  staysMoved?: boolean;
}

/** A commit of the work's files with some changes taken back. No ref holds it. */
export async function commitWithout(
  home: Home,
  git: Git,
  work: string,
  parents: string[],
  reversals: Reversal[],
): Promise<string> {
  const [removed, restored]: [string[], string[]] = [[], []];
  for (const { change, text, staysMoved } of reversals) {
    const { before, after, entries } = change;
    const { mode, path } = before === null || (staysMoved && after !== null) ? entries.after : entries.before;
    const blob = text === undefined ? before : await git.run(['hash-object', '-w', '--stdin'], text);
    if (after !== null) removed.push(`0 ${after}\t${entries.after.path}`);
    if (blob !== null) restored.push(`${mode} ${blob}\t${path}`);
  }
  const tree = await editTree(home, git, work, (index) => setIndexEntries(index, [...removed, ...restored]));
  return commitTree(git, tree, parents, 'A trial of the gate');
}
