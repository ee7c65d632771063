import { createHash } from 'node:crypto';
import { createReadStream } from 'node:fs';
import { type RawChange, rawChanges } from '../../../platform/git/changes.ts';
import type { Git } from '../../../platform/git/git.ts';
import { onDisk, type RawPath } from '../../../platform/git/paths.ts';
import { statOf } from '../../../platform/system/files.ts';
import { ignoresCase } from './disk-settings.ts';
import { foldCase, readIndex } from './index-entries.ts';
import type { Worktree } from './worktree.ts';

/** Those of the files that git calls modified which someone has really changed or deleted. */
export async function editedFiles({ home, dir }: Worktree, git: Git, modified: Set<RawPath>): Promise<RawChange[]> {
  const changes = await rawChanges(git, ['diff-files', '--ignore-submodules=dirty']);
  const twins = ignoresCase(home) ? await blobsByFoldedName(git) : new Map<string, string[]>();
  const edited: RawChange[] = [];
  for (const change of changes.filter(({ path }) => modified.has(path))) {
    const { path, before, hasNewMode } = change;
    // A file whose bytes are the committed ones is no change, even if git would now convert its line ends.
    const blob = before && !hasNewMode ? await blobId(onDisk(dir, path), before.length) : null;
    if (blob === null || !(twins.get(foldCase(path)) ?? [before]).includes(blob)) edited.push(change);
  }
  return edited;
}

/** The id that git gives the file's bytes as they are. Null if it is no plain file. */
export async function blobId(file: Buffer, digits: number): Promise<string | null> {
  const stats = statOf(file);
  if (!stats?.isFile()) return null;
  const hash = createHash(digits === 64 ? 'sha256' : 'sha1').update(`blob ${stats.size}\0`);
  for await (const chunk of createReadStream(file)) hash.update(chunk);
  return hash.digest('hex');
}

/** Where two names differ only in case, such a disk has one file for both. */
async function blobsByFoldedName(git: Git): Promise<Map<string, string[]>> {
  const blobs = new Map<string, string[]>();
  for (const [path, { object }] of await readIndex(git))
    blobs.set(foldCase(path), [...(blobs.get(foldCase(path)) ?? []), object]);
  return blobs;
}
