import { blobsOf, type Change, readBlobs } from '../../platform/git/changes.ts';
import type { Git } from '../../platform/git/git.ts';
import type { FileVersions } from './weakened-tests.ts';

const LARGEST_TEXT = 2 * 1024 * 1024;
/** Of all the changed files together. */
const MOST_TEXT = 64 * 1024 * 1024;

export interface ChangedFile extends FileVersions {
  change: Change;
}

/** Both versions of each file. A very large one is stood for by its id, as if it were binary. */
export async function readChangedFiles(git: Git, changes: Change[]): Promise<ChangedFile[]> {
  const blobs = [...new Set(blobsOf(changes))];
  const input = blobs.map((blob) => `${blob}\n`).join('');
  const sizes = blobs.length > 0 ? await git.lines(['cat-file', '--batch-check=%(objectsize)'], input) : [];
  let room = MOST_TEXT;
  const readable = blobs.filter((_, index) => {
    const size = Number(sizes[index]);
    const fits = size <= Math.min(room, LARGEST_TEXT);
    room -= fits ? size : 0;
    return fits;
  });
  const texts = await readBlobs(git, readable);
  const textOf = (blob: string | null): string | null =>
    blob && (texts.get(blob)?.replaceAll('\r\n', '\n') ?? `\0${blob}`);
  return changes.map((change) => {
    const { path, oldPath, before, after } = change;
    return { path, oldPath, before: textOf(before), after: textOf(after), change };
  });
}
