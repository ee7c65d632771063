import { type RawChange, rawChanges } from '../../git/changes.ts';
import type { Git } from '../../git/git.ts';
import { onDisk, type RawPath } from '../../git/paths.ts';
import { statOf } from '../../system/files.ts';
import { ignoresCase } from './disk-settings.ts';
import { foldCase, readIndex } from './index-entries.ts';
import type { Worktree } from './worktree.ts';

/** The tracked files that someone has changed or deleted. */
export async function editedFiles(worktree: Worktree, git: Git): Promise<RawChange[]> {
  const changes = await rawChanges(git, ['diff-files', '--ignore-submodules=dirty']);
  const files = changes.filter(
    ({ path, hasNewMode }) => !hasNewMode && statOf(onDisk(worktree.dir, path))?.isFile() === true,
  );
  if (files.length === 0) return changes;

  // A file whose bytes are the committed ones is no change, even if git would now convert its line ends.
  const input = Buffer.from(files.map(({ path }) => `${quoted(path)}\n`).join(''), 'latin1');
  const hashes = await git.lines(['hash-object', '--no-filters', '--stdin-paths'], input);
  const twins = ignoresCase(worktree.home) ? await blobsByFoldedName(git) : new Map<string, string[]>();
  const unchanged = new Set(
    files.filter(({ path, before }, index) =>
      [before, ...(twins.get(foldCase(path)) ?? [])].includes(hashes[index] ?? ''),
    ),
  );
  return changes.filter((change) => !unchanged.has(change));
}

/** Where two names differ only in case, such a disk has one file for both. */
async function blobsByFoldedName(git: Git): Promise<Map<string, string[]>> {
  const blobs = new Map<string, string[]>();
  for (const [path, { object }] of await readIndex(git))
    blobs.set(foldCase(path), [...(blobs.get(foldCase(path)) ?? []), object]);
  return blobs;
}

function quoted(path: RawPath): string {
  return `"${path.replace(/["\\]/g, '\\$&').replaceAll('\n', '\\n')}"`;
}
