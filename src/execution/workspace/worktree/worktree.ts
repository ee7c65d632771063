import { existsSync } from 'node:fs';
import { join } from 'node:path';
import type { Leftovers } from '../../../core/task/leftovers.ts';
import { Git } from '../../../platform/git/git.ts';
import { Merger } from '../../../platform/git/merge.ts';
import type { RawPath } from '../../../platform/git/paths.ts';
import { adminDirOf } from '../../../platform/git/repository.ts';
import { readIfPresent, readJson, writeJson } from '../../../platform/system/files.ts';
import type { Environment, Home } from '../../../platform/system/home.ts';
import { diskSettings } from './disk-settings.ts';
import { foldersOfWorktree, recordFileIn } from './layout.ts';
import { PrivateGitDir } from './private-git-dir.ts';

/** What `copy` and `setup` put into a worktree. It may be used, but it is nobody's work. */
export interface Artifacts {
  /** All that they depend on, beside the files of the commit. Null until the set-up has passed. */
  recipe: string | null;
  commit: string;
  copied: RawPath[];
  /** Untracked files and directories, the copied among them. */
  provided: RawPath[];
  /** The files among those that git does not ignore. */
  unignored: RawPath[];
  /** Whatever changed after this time was changed by someone else. */
  at: number;
  /** The sizes and times of the files that were copied from. */
  copyStamp?: string;
  /** The number and size of the files that the set-up made. */
  footprint?: Footprint;
  /** What the set-up read. Unset if any change to the commit may matter. */
  reads?: Reads;
  /** The commit with the set-up's edits to tracked files, while those are in place. */
  withEdits?: string;
  /** They are only dependencies, and the set-up did nothing else, so another task may have them. */
  isReusable?: boolean;
  /** Set if they hold no path of this workspace. Another with the same `portableRecipeOf` may then copy them. */
  portableAs?: string;
  madeAt?: number;
  /** Of a set-up that does more than install: the part that another commit or task may have. */
  packages?: Artifacts;
  /** They are such a part, and the rest of the set-up has yet to run. */
  isPartial?: boolean;
}

export interface Footprint {
  files: number;
  bytes: number;
}

/** Tracked files that were read, and folders that were listed. */
export interface Reads {
  files: RawPath[];
  folders: RawPath[];
}

/** A conflict that heeler has left for the agent. */
export interface OpenConflict {
  path: RawPath;
  stages: string[];
  /** A hash of the file as the merge left it. */
  leftAs: string | null;
}

export interface WorktreeRecord {
  /** The commit that heeler last put here or saved from here. heeler's own index holds its tree. */
  head: string;
  /** The files may not have reached `head` yet. */
  isSwitching: boolean;
  /** The other parents of a merge that heeler has left for the agent to conclude. */
  merging: string[];
  conflicts: OpenConflict[];
  /** The ref that holds the latest such merge. */
  mergeRef?: string;
  /** The commit on the task's branch, in the user's repository, that `head` has last taken in. */
  branchAt: string | null;
  artifacts: Artifacts | null;
  /** When checks last ended. They may have built the set-up's output folders again. */
  cleanedAt?: number;
  /** The size of its tracked files when it first went into the pool. */
  bytes?: number;
}

/** The user's side of a worktree. */
export interface Source {
  gitDir: string;
  checkout: string;
  env: Environment;
}

/** The task whose work a worktree holds. */
export interface Owner {
  task: string;
  branch: string;
  /** Resolves when the news is stored. */
  report(leftovers: Leftovers): Promise<void>;
}

/**
 * A checkout with a git directory of its own, so that nothing done in it reaches the user's repository. heeler itself
 * reads and writes its files through the user's repository and an index of its own, which lie outside it.
 */
export class Worktree {
  /** Holds what is heeler's: the record, the index, and the files that are set aside while checks run. */
  readonly sideDir: string;
  readonly index: string;
  readonly gitDir: PrivateGitDir;
  /** Git in the user's repository. */
  readonly repository: Git;
  readonly merger: Merger;
  private known: WorktreeRecord | undefined;

  /** One with no `owner` is a throw-away copy, for a review, a base's check or a merge queue. */
  constructor(
    readonly home: Home,
    readonly name: string,
    readonly source: Source,
    readonly owner: Owner | null,
    /** Its name in the pool, if it has one. */
    readonly poolName: string | null = null,
    readonly dir = foldersOfWorktree(home, name).dir,
  ) {
    this.sideDir = foldersOfWorktree(home, name).sideDir;
    this.index = join(this.sideDir, 'index');
    this.gitDir = new PrivateGitDir(join(dir, '.git'), owner?.branch ?? null);
    this.repository = Git.of(home, source.gitDir, source.env);
    this.merger = new Merger(home, this.repository, source.checkout);
  }

  /** The same worktree while its files lie in the side directory: before they are all there, or on their way out. */
  movedAside(name: 'opening' | 'closing'): Worktree {
    return new Worktree(this.home, this.name, this.source, this.owner, this.poolName, join(this.sideDir, name));
  }

  /** Git over these files, with the user's settings and heeler's index. */
  get git(): Git {
    const variables = { GIT_DIR: this.unlockedGitDir, GIT_INDEX_FILE: this.index };
    return this.repository.over(this.dir).with(variables, { ...diskSettings(this.home), 'core.safecrlf': false });
  }

  /** git-crypt keeps its key for each checkout apart. */
  get unlockedGitDir(): string {
    const admin = adminDirOf(this.source.checkout);
    return existsSync(join(admin, 'git-crypt')) ? admin : this.source.gitDir;
  }

  exists(): boolean {
    return existsSync(this.dir) && this.readRecord() !== undefined;
  }

  get record(): WorktreeRecord {
    const record = this.readRecord();
    if (!record) throw new Error(`there is no worktree at ${this.dir}`);
    return record;
  }

  write(record: WorktreeRecord, durability = { flush: false }): void {
    writeJson(recordFileIn(this), record, durability);
    this.known = record;
  }

  update(changes: Partial<WorktreeRecord>): void {
    this.write({ ...this.record, ...changes });
  }

  /** Makes the next use read the record from disk. */
  forgetRecord(): void {
    this.known = undefined;
  }

  /** Lists the tips of the user's refs, as they were copied into the private git directory. */
  get copiedTipsFile(): string {
    return join(this.sideDir, 'copied-tips');
  }

  copiedTips(): string[] {
    return readIfPresent(this.copiedTipsFile)?.split('\n').filter(Boolean) ?? [];
  }

  private readRecord(): WorktreeRecord | undefined {
    this.known ??= readJson(recordFileIn(this));
    return this.known;
  }
}
