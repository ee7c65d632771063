import { existsSync, mkdirSync, readdirSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { branchRef, type Git } from '../../../platform/git/git.ts';
import { copyIndex } from '../../../platform/git/index-file.ts';
import { OPERATION_FILES, type Operation, unfinishedOperation } from '../../../platform/git/repository.ts';
import { readIfPresent, statOf } from '../../../platform/system/files.ts';

const COMMIT = /^[0-9a-f]{40,64}$/;
const LEFT_BY_GIT = [
  ...Object.keys(OPERATION_FILES),
  ...['MERGE_MSG', 'MERGE_MODE', 'SQUASH_MSG', 'AUTO_MERGE', 'REBASE_HEAD', 'BISECT_LOG', 'refs/bisect'],
  ...['index.lock', 'HEAD.lock'],
];

/** Where the agent, a check or a person has left a private git directory. */
export interface GitState {
  /** Null on a branch that has no commit yet. */
  head: string | null;
  isOnBranch: boolean;
  /** The tip of the task's branch. */
  branchTip: string | null;
  /** The other parents of a merge that is not committed yet. */
  merging: string[];
  operation: Operation | null;
  /** What was fetched from remotes. */
  fetched: string[];
  /** Other branches, tags, stashes and detached commits, each with a description. */
  elsewhere: Map<string, string>;
}

/** A worktree's own git directory. Others may have written its config and hooks, so heeler only reads refs there. */
export class PrivateGitDir {
  readonly index: string;
  private readonly ref: string;

  /** With no `branch`, its HEAD is detached. */
  constructor(
    readonly path: string,
    branch: string | null,
  ) {
    this.index = join(path, 'index');
    this.ref = branch === null ? 'HEAD' : branchRef(branch);
  }

  /** Null if it is gone, broken, or has been replaced by another repository. `given` are the commits of its copied refs. */
  async read(repository: Git, expected: string, given: () => string[]): Promise<GitState | null> {
    if (!statOf(this.path)?.isDirectory() || !existsSync(join(this.path, 'objects/info/alternates'))) return null;
    const headFile = this.text('HEAD');
    const isOnBranch = this.ref === 'HEAD' || headFile === `ref: ${this.ref}`;
    const isAsExpected = isOnBranch && this.text(this.ref) === expected;
    const holdsNothingNew = isAsExpected && (!this.hasOwnObjects() || this.refsStayWithin([expected, ...given()]));
    const refs = holdsNothingNew ? new Map([[this.ref, expected]]) : await this.readRefs(repository);
    if (!refs) return null;
    const head = COMMIT.test(headFile) ? headFile : (refs.get(headFile.slice('ref: '.length)) ?? null);
    const named = [...refs].filter(([name]) => name !== this.ref && !this.isPushedCopy(name));
    const isFetched = ([name]: [string, string]): boolean => name.startsWith('refs/remotes/');
    return {
      head,
      isOnBranch,
      branchTip: this.ref === 'HEAD' ? head : (refs.get(this.ref) ?? null),
      merging: this.commitsIn('MERGE_HEAD', /^\w+$/gm),
      operation: unfinishedOperation(this.path),
      fetched: named.filter(isFetched).map(([, commit]) => commit),
      elsewhere: new Map([
        ...describe(this.commitsIn('logs/HEAD', /(?<=\tcheckout: moving from )\w+/g), 'a commit on no branch'),
        ...['rebase-merge/orig-head', 'rebase-apply/orig-head'].flatMap((file) =>
          describe(this.commitsIn(file, /^\w+$/gm), 'the commits that were being rebased'),
        ),
        ...named.filter((ref) => !isFetched(ref)).map(([name, commit]) => [commit, refInWords(name)] as const),
        ...describe(this.commitsIn('logs/refs/stash', /(?<=^\w+ )\w+/gm), 'a stash'),
        ...['MERGE_AUTOSTASH', 'rebase-merge/autostash', 'rebase-apply/autostash'].flatMap((file) =>
          describe(this.commitsIn(file, /^\w+$/gm), 'a stash'),
        ),
      ]),
    };
  }

  hasOwnObjects(): boolean {
    const objects = join(this.path, 'objects');
    return readdirSync(objects).some((name) => name !== 'info' && readdirSync(join(objects, name)).length > 0);
  }

  /** Changes whenever someone commits, switches or resets. */
  stamp(): string {
    return `${this.text('HEAD')} ${this.text(this.ref)}`;
  }

  /** Puts HEAD on the branch and the branch at the commit, and clears what a killed git left. */
  reset(commit: string, index: string): void {
    const paths = [...LEFT_BY_GIT, `${this.ref}.lock`, 'index'].map((name) => join(this.path, name));
    for (const path of paths.filter((each) => statOf(each))) rmSync(path, { recursive: true, force: true });
    copyIndex(index, this.index);
    this.write(this.ref, commit);
    if (this.ref !== 'HEAD') this.write('HEAD', `ref: ${this.ref}`);
  }

  /** It replaces the file, and so never writes through a link. */
  write(name: string, line: string): void {
    const [file, draft] = [join(this.path, name), join(this.path, 'heeler-draft')];
    if (this.text(name) === line) return;
    mkdirSync(dirname(file), { recursive: true });
    writeFileSync(draft, `${line}\n`);
    renameSync(draft, file);
  }

  /** Git keeps each new or moved ref in a file of its own, until it writes `packed-refs` again with a header. */
  private refsStayWithin(commits: string[]): boolean {
    if (this.text('packed-refs').startsWith('#') || !existsSync(join(this.path, 'refs'))) return false;
    const names = readdirSync(join(this.path, 'refs'), { recursive: true }).map((name) => `refs/${name}`);
    const values = names.filter((name) => statOf(join(this.path, name))?.isFile()).map((name) => this.text(name));
    return values.every((value) => value.startsWith('ref: ') || commits.includes(value));
  }

  private async readRefs(repository: Git): Promise<Map<string, string> | null> {
    // The user may have pruned a branch that was copied here. Without paranoia, git passes over it.
    const git = repository.with({ GIT_DIR: this.path, GIT_REF_PARANOIA: '0' });
    const { exit, stdout } = await git.attempt(['for-each-ref', '--format=%(refname) %(objectname)']);
    const lines = stdout.toString().split('\n').filter(Boolean);
    return exit === 0 ? new Map(lines.map((line) => line.split(' ') as [string, string])) : null;
  }

  /** Among several machines heeler pushes the work as it grows, and the agent may fetch it back. */
  private isPushedCopy(name: string): boolean {
    return name.replace(/^refs\/remotes\/[^/]+\/([^+]*).*/, 'refs/heads/$1') === this.ref;
  }

  private text(name: string): string {
    return readIfPresent(join(this.path, name))?.trim() ?? '';
  }

  private commitsIn(name: string, pattern: RegExp): string[] {
    return (this.text(name).match(pattern) ?? []).filter((word) => COMMIT.test(word));
  }
}

function describe(commits: string[], what: string): (readonly [string, string])[] {
  return commits.map((commit) => [commit, what]);
}

function refInWords(name: string): string {
  return name.replace(/^refs\/heads\//, 'the branch ').replace(/^refs\/tags\//, 'the tag ');
}
