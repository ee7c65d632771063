import type { Git } from '../../../platform/git/git.ts';
import { removeFromIndex, setIndexEntries, updateIndex } from '../../../platform/git/index-file.ts';
import { onDisk, type RawPath } from '../../../platform/git/paths.ts';
import { statOf } from '../../../platform/system/files.ts';
import { ignoresCase } from './disk-settings.ts';
import { editedFiles } from './edited-files.ts';
import { foldCase } from './index-entries.ts';
import { leadsOutside, workAmong } from './new-files.ts';
import { NOTHING_STAGED, readStaged } from './staged.ts';
import type { Worktree } from './worktree.ts';

/** The work that lies in a worktree's files. */
export interface Snapshot {
  /** Null if it is the tree of the recorded head. */
  tree: string | null;
  /** An index that holds that tree. */
  index: string;
  /** Tracked files that differ from the tree in a way that is no work. */
  stale: RawPath[];
  /** Repositories inside it, whose contents no commit here can hold. */
  nested: RawPath[];
  /** All that was untracked before, ignored or not. A directory stands for its contents. */
  untracked: RawPath[];
}

export type Extent = 'all files' | 'tracked files';

/** Fills `index`, a copy of heeler's. It disturbs nothing else, so an agent may be at work. */
export async function takeSnapshot(worktree: Worktree, index: string, extent: Extent): Promise<Snapshot> {
  const git = worktree.git.with({ GIT_INDEX_FILE: index });
  const staged = extent === 'all files' ? await readStaged(worktree) : NOTHING_STAGED;
  await setIndexEntries(git, staged.submodules);
  const removed = [...staged.untracked, ...(await renamedInCase(worktree, git))];
  await removeFromIndex(git, removed);

  const listing = await git.records(['ls-files', '-t', '--modified', '--others', '--directory', '-z']);
  const tagged = (tag: string): RawPath[] =>
    listing.filter((record) => record[0] === tag).map((record) => record.slice(2));
  const [untracked, modified] = [tagged('?'), new Set(tagged('C'))];
  // A folder in the place of a tracked file is listed only as a change to that file.
  const isFolder = (path: RawPath): boolean => statOf(onDisk(worktree.dir, path))?.isDirectory() === true;
  const mayHaveNewFiles = untracked.length > 0 || [...modified].some(isFolder);
  const [edits, unignored] = await Promise.all([
    modified.size > 0 ? editedFiles(worktree, git, modified) : [],
    mayHaveNewFiles && extent === 'all files' ? unignoredFiles(git) : [],
  ]);
  const skipped = new Set(staged.skipped);
  const isStale = (path: RawPath): boolean => skipped.has(path) || leadsOutside(worktree.dir, path);
  const edited = edits.map(({ path }) => path).filter((path) => !isStale(path));
  const added = await workAmong(worktree, git, [...new Set([...unignored, ...staged.added])]);
  const isNested = (path: RawPath): boolean => path.endsWith('/');

  // These go first and by force, since a folder or a link may now stand in the place of the file or of its folder.
  const gone = new Set(edits.filter(({ path, isDeleted }) => isDeleted && !skipped.has(path)).map(({ path }) => path));
  await removeFromIndex(git, [...gone]);
  const paths = [...edited.filter((path) => !gone.has(path)), ...added.filter((path) => !isNested(path))];
  await updateIndex(git, paths);
  const hasChanged = paths.length + gone.size + removed.length + staged.submodules.length > 0;
  return {
    tree: hasChanged ? await git.run(['write-tree']) : null,
    index,
    stale: edits.map(({ path }) => path).filter(isStale),
    nested: added.filter(isNested),
    untracked,
  };
}

export function untrackedPaths(git: Git): Promise<RawPath[]> {
  return git.records(['ls-files', '--others', '--directory', '-z']);
}

export function unignoredFiles(git: Git): Promise<RawPath[]> {
  return git.records(['ls-files', '--others', '--exclude-standard', '-z']);
}

/** The old names of files that were renamed only in letter case. Where the disk ignores case, git does not see that. */
async function renamedInCase({ home }: Worktree, git: Git): Promise<RawPath[]> {
  if (!ignoresCase(home)) return [];
  const [tracked, spelled] = await Promise.all([
    git.records(['ls-files', '-z']),
    unignoredFiles(git.with({}, { 'core.ignoreCase': false })),
  ]);
  const newNames = new Set(spelled.map(foldCase));
  return tracked.filter((path) => newNames.has(foldCase(path)));
}
