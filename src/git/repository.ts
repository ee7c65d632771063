import { existsSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import { BadInput, messageOf } from '../core/errors.ts';
import { readIfPresent } from '../system/files.ts';
import { type Git, gitFailure } from './git.ts';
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

export async function uncommittedFiles(git: Git): Promise<string[]> {
  return (await readStatus(git, ['--untracked-files=normal'])).entries.map((entry) => entry.path);
}

/** The refs of the branches whose tips `ref` holds. None, if it or the repository has gone. */
export async function branchesMergedInto(git: Git, ref: string): Promise<Set<string>> {
  const refs = await git.run(['for-each-ref', '--format=%(refname)', `--merged=${ref}`, 'refs/heads/']).catch(() => '');
  return new Set(refs.split('\n').filter(Boolean));
}

export interface CheckedOut {
  dir: string;
  /** A rebase will move the branch when it ends, whatever was done to it meanwhile. */
  rebasing: boolean;
}

/** The checkout that has the branch, if any does. */
export async function whereCheckedOut(git: Git, ref: string): Promise<CheckedOut | null> {
  for (const block of (await git.run(['worktree', 'list', '--porcelain'])).split('\n\n')) {
    const lines = block.split('\n');
    const dir = lines[0]?.slice('worktree '.length) ?? '';
    if (!existsSync(dir)) continue;
    if (lines.includes(`branch ${ref}`)) return { dir, rebasing: false };
    if (lines.includes('detached') && isRebasing(dir, ref)) return { dir, rebasing: true };
  }
  return null;
}

function isRebasing(dir: string, ref: string): boolean {
  const admin = adminDirOf(dir);
  return ['rebase-merge', 'rebase-apply'].some((kind) => readIfPresent(join(admin, kind, 'head-name'))?.trim() === ref);
}

/** The directory in which git keeps one checkout's HEAD and index. */
export function adminDirOf(checkout: string): string {
  const dotGit = join(checkout, '.git');
  if (existsSync(join(dotGit, 'HEAD'))) return dotGit;
  return resolve(checkout, readIfPresent(dotGit)?.replace(/^gitdir: |\n$/g, '') ?? '.git');
}
