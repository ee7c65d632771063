import { existsSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import { BadInput, messageOf } from '../../core/errors.ts';
import { readIfPresent } from '../system/files.ts';
import { type Git, gitFailure } from './git.ts';
import { readable } from './paths.ts';
import { readStatus } from './status.ts';

export interface Repository {
  gitDir: string;
  /** Null in a repository without commits. */
  head: string | null;
  /** Null if HEAD is detached. */
  branch: string | null;
}

/** The top of the checkout that holds `dir`, or `dir` itself outside git. It starts no process. */
export function checkoutRoot(dir: string): string {
  for (let above = dir; ; above = dirname(above)) {
    if (existsSync(join(above, '.git'))) return above;
    if (above === dirname(above)) return dir;
  }
}

/** `git` runs at the top of a checkout. Null outside git. */
export async function inspectRepository(git: Git): Promise<Repository | null> {
  if (!existsSync(join(git.cwd, '.git'))) return null;
  const args = ['rev-parse', '--git-common-dir', 'HEAD', '--symbolic-full-name', 'HEAD'];
  const execution = await git.attempt(args).catch((error) => {
    throw new BadInput(messageOf(error));
  });
  const [commonDir, head = '', ref = ''] = execution.stdout.toString().split('\n');
  if (!commonDir) throw new BadInput(gitFailure(args, execution).message);
  const branch = ref.startsWith('refs/heads/') ? ref.slice('refs/heads/'.length) : null;
  return { gitDir: resolve(git.cwd, commonDir), head: execution.exit === 0 ? head : null, branch };
}

export function repositoryGone(checkout: string): string {
  return `the repository is no longer at ${checkout}; move it back, or make that path a link to it`;
}

export async function uncommittedFiles(git: Git): Promise<string[]> {
  return (await readStatus(git, ['--untracked-files=normal', '--ignore-submodules=none'])).map(({ path }) =>
    readable(path),
  );
}

/** The refs of the branches whose tips `ref` holds. None, if it or the repository has gone. */
export async function branchesMergedInto(git: Git, ref: string): Promise<Set<string>> {
  const refs = await git.run(['for-each-ref', '--format=%(refname)', `--merged=${ref}`, 'refs/heads/']).catch(() => '');
  return new Set(refs.split('\n').filter(Boolean));
}

/** The checkout that has the branch, or is rebasing it, if any does. `known` is one checkout of the repository. */
export async function whereCheckedOut(git: Git, ref: string, known: string): Promise<string | null> {
  for (const block of (await git.run(['worktree', 'list', '--porcelain', '-z'])).split('\0\0')) {
    const lines = block.split('\0');
    const listed = lines[0]?.slice('worktree '.length) ?? '';
    // For a checkout whose git directory lies elsewhere, git lists that directory.
    const dir = listed === adminDirOf(known) ? known : listed;
    const hasIt = lines.includes(`branch ${ref}`) || (lines.includes('detached') && isRebasing(dir, ref));
    if (hasIt && existsSync(dir)) return dir;
  }
  return null;
}

function isRebasing(dir: string, ref: string): boolean {
  const admin = adminDirOf(dir);
  return ['rebase-merge', 'rebase-apply'].some((kind) => readIfPresent(join(admin, kind, 'head-name'))?.trim() === ref);
}

/** The file that git keeps while each of these commands waits to be continued. */
export const OPERATION_FILES = {
  'rebase-merge': 'rebase',
  'rebase-apply': 'rebase',
  BISECT_START: 'bisect',
  MERGE_HEAD: 'merge',
  CHERRY_PICK_HEAD: 'cherry-pick',
  REVERT_HEAD: 'revert',
  sequencer: 'cherry-pick',
} as const;
export type Operation = (typeof OPERATION_FILES)[keyof typeof OPERATION_FILES];

export function unfinishedOperation(admin: string): Operation | null {
  return Object.entries(OPERATION_FILES).find(([file]) => existsSync(join(admin, file)))?.[1] ?? null;
}

/** The directory in which git keeps one checkout's HEAD and index. */
export function adminDirOf(checkout: string): string {
  const dotGit = join(checkout, '.git');
  if (existsSync(join(dotGit, 'objects'))) return dotGit;
  return resolve(checkout, readIfPresent(dotGit)?.replace(/^gitdir: |\n$/g, '') ?? '.git');
}
