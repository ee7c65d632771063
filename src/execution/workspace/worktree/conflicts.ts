import { setIndexEntries } from '../../../platform/git/index-file.ts';
import { pathOfStage } from '../../../platform/git/merge.ts';
import { onDisk, type RawPath, readable, recordsOf } from '../../../platform/git/paths.ts';
import { blobId } from './edited-files.ts';
import type { OpenConflict, Worktree } from './worktree.ts';

// A binary, encrypted or deleted file gets no conflict markers, so only the agent's index can show that it is resolved.

/** Records these conflicts with their files as they are now. */
export async function openConflicts(worktree: Worktree, stages: string[]): Promise<void> {
  const stagesByPath = new Map<RawPath, string[]>();
  for (const stage of stages)
    stagesByPath.set(pathOfStage(stage), [...(stagesByPath.get(pathOfStage(stage)) ?? []), stage]);
  const conflicts = worktree.record.conflicts.filter(({ path }) => !stagesByPath.has(path));
  for (const [path, ofPath] of stagesByPath)
    conflicts.push({ path, stages: ofPath, leftAs: await contentOf(worktree, path) });
  worktree.update({ conflicts });
}

/** Forgets the conflicts whose file someone has edited or staged. Returns the files of the others. */
export async function closeResolvedConflicts(worktree: Worktree): Promise<string[]> {
  const { record, git, gitDir } = worktree;
  if (record.conflicts.length === 0) return [];
  const { stdout } = await git.with({ GIT_INDEX_FILE: gitDir.index }).attempt(['ls-files', '--unmerged', '-z']);
  const unmerged = new Set(recordsOf(stdout).map(pathOfStage));
  const conflicts: OpenConflict[] = [];
  for (const conflict of record.conflicts.filter(({ path }) => unmerged.has(path)))
    if ((await contentOf(worktree, conflict.path)) === conflict.leftAs) conflicts.push(conflict);
  worktree.update({ conflicts });
  return conflicts.map(({ path }) => readable(path));
}

/** Makes `git status` in the worktree show the open conflicts. */
export async function markUnmerged({ record, git, gitDir }: Worktree): Promise<void> {
  const nothing = '0'.repeat(record.head.length);
  const records = record.conflicts.flatMap(({ path, stages }) => [`0 ${nothing}\t${path}`, ...stages]);
  await setIndexEntries(git.with({ GIT_INDEX_FILE: gitDir.index }), records);
}

function contentOf({ dir, record }: Worktree, path: RawPath): Promise<string | null> {
  return blobId(onDisk(dir, path), record.head.length);
}

/** No branch holds a merge that is left for the agent, so a ref must, or the user's `git gc` would take it. */
export async function holdMerge(worktree: Worktree, commit: string): Promise<void> {
  worktree.update({ mergeRef: `refs/heeler/merging/${worktree.name}` });
  await worktree.repository.run(['update-ref', `${worktree.record.mergeRef}`, commit]);
}
