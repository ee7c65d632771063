import { type Change, PLAIN_DIFF } from '../../platform/git/changes.ts';
import type { Git } from '../../platform/git/git.ts';

const MARKER = /^\+(<{7}|={7}|>{7})/m;

/** A range of lines of the task's own side. One of length 0 lies after the line `from`. */
interface Hunk {
  from: number;
  length: number;
  text: string;
}

/**
 * The files in which the work lacks a change that the other side of a merge had made outside the conflicts. `merge` is
 * the merge as heeler left it, with its markers. Its first parent is the task's own side.
 */
export async function undoneByResolving(git: Git, merge: string, work: string, changes: Change[]): Promise<string[]> {
  const undone: string[] = [];
  // The user may have pruned it.
  const merged = new Set(
    await git.records([...PLAIN_DIFF, '--name-only', '-z', `${merge}^`, merge, '--']).catch(() => []),
  );
  for (const { path } of changes.filter((change) => merged.has(change.entries.after.path))) {
    const hunksTo = (commit: string): Promise<Hunk[]> => hunksBetween(git, `${merge}^`, commit, path);
    const [offered, taken] = await Promise.all([hunksTo(merge), hunksTo(work)]);
    const isTaken = ({ from, length }: Hunk): boolean =>
      taken.some((hunk) => hunk.from <= from + length + 1 && from <= hunk.from + hunk.length + 1);
    if (outsideConflicts(offered).some((hunk) => !isTaken(hunk))) undone.push(path);
  }
  return undone;
}

/** The task's own lines stand between the markers, so one conflict shows as several hunks. */
function outsideConflicts(hunks: Hunk[]): Hunk[] {
  let isInside = false;
  return hunks.filter(({ text }) => {
    const wasInside = isInside;
    isInside =
      text.lastIndexOf('\n+<<<<<<<') > text.lastIndexOf('\n+>>>>>>>') || (isInside && !text.includes('\n+>>>>>>>'));
    return !wasInside && !MARKER.test(text);
  });
}

async function hunksBetween(git: Git, from: string, to: string, path: string): Promise<Hunk[]> {
  const patch = await git.run([
    ...PLAIN_DIFF,
    '--unified=0',
    '--inter-hunk-context=0',
    from,
    to,
    '--',
    `:(top,literal)${path}`,
  ]);
  return patch.split(/^(?=@@ )/m).flatMap((text) => {
    const [, start, length = 1] = /^@@ -(\d+)(?:,(\d+))?/.exec(text) ?? [];
    return start ? { from: Number(start), length: Number(length), text } : [];
  });
}
