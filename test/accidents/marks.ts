import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Shell } from './shell.ts';

/** Without paranoia, git passes over a workspace's copy of a branch that the user has deleted and pruned. */
export const LOG = 'GIT_REF_PARANOIA=0 git log --patch --unified=0 --no-renames --format=';
export const PRINT_HEAD = "git grep --threads=1 -h '' HEAD";
export const PRINT_INDEX = "git grep --threads=1 -h --cached '' || [ $? = 1 ]";

/** The marks in plain text, or those that a patch adds. */
export function marksIn(text: string): string[] {
  return text.match(/(?<=^\+?)mark-\d+$/gm) ?? [];
}

export function without(marks: Iterable<string>, others: Iterable<string>): string[] {
  const excluded = new Set(others);
  return [...new Set(marks)].filter((mark) => !excluded.has(mark));
}

/** Empty if there is no such file, which a merge may be replacing just now. */
export function textOf(...path: string[]): string {
  try {
    return readFileSync(join(...path), 'utf8');
  } catch {
    return '';
  }
}

export function marksInFiles(dir: string): string[] {
  return readdirSync(dir, { withFileTypes: true })
    .filter(({ name }) => name !== '.git')
    .flatMap((entry) => (entry.isDirectory() ? marksInFiles(join(dir, entry.name)) : marksIn(textOf(dir, entry.name))));
}

/** What a person would find with everyday git. Of the reflogs, only the stash counts. */
export async function reachableMarks(shell: Shell, dir: string, refs = '--branches --tags'): Promise<string[]> {
  const stashes = textOf(dir, '.git/logs/refs/stash').match(/(?<=^\w+ )\w+/gm) ?? [];
  const beforeRebase = textOf(dir, '.git/rebase-merge/orig-head').trim();
  const script = `${LOG} -m HEAD ${refs} ${stashes.join(' ')} ${beforeRebase} --\n${PRINT_INDEX}`;
  return [...marksIn(await shell.read(script, dir)), ...marksInFiles(dir)];
}
