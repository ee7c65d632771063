import { FETCH } from '../../../platform/git/git.ts';
import { withIndexCopy } from '../../../platform/git/index-file.ts';
import { copyLfsFiles } from '../../../platform/git/lfs.ts';
import { statOf } from '../../../platform/system/files.ts';
import { allToTheEnd } from '../../../platform/system/promises.ts';
import { makeGitDir } from './create.ts';
import { keepFolder } from './keep.ts';
import type { GitState } from './private-git-dir.ts';
import { type Extent, type Snapshot, takeSnapshot } from './snapshot.ts';
import type { Worktree } from './worktree.ts';

/** All that a worktree holds, brought into the user's repository as objects. No ref holds them yet. */
export interface Capture {
  state: GitState;
  snapshot: Snapshot;
  /** The worktree's HEAD or, if it has none, the recorded one. */
  head: string;
  /** `head`, or a commit of the files on top of it. */
  commit: string;
  /** Whether anyone has committed or switched since. */
  isOutdated(): boolean;
}

interface Request {
  message: string;
  extent?: Extent;
  /** An agent is at work, so a damaged git directory is left as it is. */
  isInUse?: boolean;
}

/** The capture is good only while `use` runs. */
export async function withCapture<Result>(
  worktree: Worktree,
  { message, extent = 'all files', isInUse = false }: Request,
  use: (capture: Capture) => Promise<Result>,
): Promise<Result> {
  const { gitDir, repository, record } = worktree;
  const read = (): Promise<GitState | null> => gitDir.read(repository, record.head, () => worktree.copiedTips());
  const stamp = statOf(gitDir.path)?.isDirectory() ? gitDir.stamp() : '';
  const state = await read();
  if (!state && isInUse) throw new Error(`the git directory of ${worktree.dir} is damaged`);
  if (!state) {
    await replaceGitDir(worktree);
    if (!(await read())) throw new Error(`git cannot read ${gitDir.path}`);
    return withCapture(worktree, { message, extent, isInUse: true }, use);
  }

  return withIndexCopy(worktree.home, worktree.index, async (index) => {
    const [snapshot] = await allToTheEnd([takeSnapshot(worktree, index, extent), fetchCommits(worktree, state)]);
    const head = state.head ?? record.head;
    const commit = await commitFiles(worktree, snapshot.tree, [head, ...state.merging], message);
    return use({ state, snapshot, head, commit, isOutdated: () => gitDir.stamp() !== stamp });
  });
}

async function replaceGitDir(worktree: Worktree): Promise<void> {
  const { gitDir, record, index } = worktree;
  if (statOf(gitDir.path)) await keepFolder(worktree, gitDir.path, 'a git directory that heeler cannot use');
  await makeGitDir(worktree);
  gitDir.reset(record.head, index);
}

async function fetchCommits({ gitDir, repository, source }: Worktree, state: GitState): Promise<void> {
  if (!gitDir.hasOwnObjects()) return;
  const { head, branchTip, merging, elsewhere } = state;
  const wanted = [...new Set([head ?? [], branchTip ?? [], merging, ...elsewhere.keys()].flat())];
  const found = await repository.resolve(wanted);
  const missing = wanted.filter((_, index) => !found[index]);
  await copyLfsFiles(gitDir.path, source.gitDir);
  if (missing.length === 0) return;
  // Only version 2 gives a commit that no ref names.
  const git = repository.with({ GIT_REF_PARANOIA: '0' }, { 'protocol.version': '2', 'protocol.file.allow': 'always' });
  await git.run([...FETCH, '--stdin', gitDir.path], missing.map((commit) => `${commit}\n`).join(''));
}

async function commitFiles(
  worktree: Worktree,
  tree: string | null,
  parents: string[],
  message: string,
): Promise<string> {
  const { record, repository, merger } = worktree;
  const [head = record.head] = parents;
  const isMerge = parents.length > 1;
  if (head === record.head && !isMerge) return tree === null ? head : merger.commit(tree, parents, message);
  const [files, committed] = await repository.resolve([tree ?? `${record.head}^{tree}`, `${head}^{tree}`]);
  if (!files) throw new Error(`the commit ${record.head} is no longer in ${worktree.source.gitDir}`);
  return files === committed && !isMerge ? head : merger.commit(files, parents, message);
}
