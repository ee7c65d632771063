import { existsSync, readdirSync, rmSync, writeFileSync } from 'node:fs';
import { basename, join, resolve } from 'node:path';
import { readIfPresent, readJson, writeJson } from '../system/files.ts';
import type { Environment, Home } from '../system/home.ts';
import { exclusively } from '../system/locks.ts';
import { discard } from '../system/trash.ts';
import { branchRef, Git, gitEnvironment } from './git.ts';
import { resetTo } from './merge.ts';
import { adminDirOf } from './repository.ts';

/** What `copy` and `setup` put into a worktree. It may be used, but it is nobody's work. */
export interface Furnishings {
  /** The set-up and copy settings that made them. */
  recipe: string;
  commit: string;
  copied: string[];
  /** Untracked files and directories, the copied among them. */
  provided: string[];
  /** Whatever changed after this time was changed by the agent. */
  at: number;
}

interface WorktreeRecord {
  admin: string;
  furnishings: Furnishings | null;
}

/** A git worktree of heeler's own: a task's, a merge queue's, or a throw-away one. */
export class Worktree {
  readonly dir: string;
  /** Holds the record, and the files that are set aside while checks run. */
  readonly sideDir: string;
  /** Git in the repository itself. */
  readonly repository: Git;
  private record: WorktreeRecord | undefined;

  constructor(
    readonly home: Home,
    name: string,
    readonly gitDir: string,
    callerEnv: Environment,
  ) {
    this.dir = join(home.worktrees, name);
    this.sideDir = join(home.worktrees, `.${name}`);
    this.repository = new Git(gitDir, { ...gitEnvironment(home, callerEnv), GIT_DIR: gitDir });
    this.record = readJson(this.recordFile);
  }

  private get recordFile(): string {
    return `${this.sideDir}+record.json`;
  }

  get admin(): string {
    if (!this.record) throw new Error(`there is no worktree at ${this.dir}`);
    return this.record.admin;
  }

  get git(): Git {
    return this.gitWith(this.admin);
  }

  get furnishings(): Furnishings | null {
    return this.record?.furnishings ?? null;
  }

  set furnishings(furnishings: Furnishings | null) {
    this.write({ admin: this.admin, furnishings }, { flush: true });
  }

  exists(): boolean {
    return this.record !== undefined && existsSync(this.dir) && existsSync(this.record.admin);
  }

  /** Replaces whatever is there. `how` ends `git worktree add DIR`. */
  async create(how: string[]): Promise<void> {
    await this.remove();
    // Git fails when it meets another worktree that is half made.
    await exclusively(this.gitDir, () =>
      this.repository.run(['worktree', 'add', '--quiet', '--no-checkout', this.dir, ...how]),
    );
    // The files are the slow part, and need no lock. Until they are all there, there is no record.
    const admin = adminDirOf(this.dir);
    await resetTo(this.gitWith(admin), 'HEAD');
    // It holds no work yet. Furnishing it, which comes before any work, makes the record outlast a power cut.
    this.write({ admin, furnishings: null }, { flush: false });
    await this.updateSubmodules();
  }

  /** Only those that the user has initialised, so the repository's own configuration is not touched. */
  async updateSubmodules(): Promise<void> {
    if (!existsSync(join(this.dir, '.gitmodules'))) return;
    await this.git.run([
      '-c',
      'protocol.file.allow=always',
      'submodule',
      'update',
      '--quiet',
      '--recursive',
      '--checkout',
    ]);
  }

  /** Clears what a killed git or a careless agent left. No process may be using the worktree. */
  repair(branch: string | null): void {
    const locks = [join(this.admin, 'index.lock'), join(this.admin, 'HEAD.lock')];
    if (branch !== null) locks.push(join(this.gitDir, `${branchRef(branch)}.lock`));
    for (const lock of locks) rmSync(lock, { force: true });
    if (!existsSync(join(this.dir, '.git'))) writeFileSync(join(this.dir, '.git'), `gitdir: ${this.admin}\n`);
  }

  isMerging(): boolean {
    return ['MERGE_HEAD', 'CHERRY_PICK_HEAD'].some((file) => existsSync(join(this.admin, file)));
  }

  /** Does what `git worktree remove` does, also to one that is half made, and without waiting for the deletion. */
  async remove(): Promise<void> {
    if (!this.record && !existsSync(this.dir)) return;
    for (const admin of this.registrations()) {
      // Without this file, other git commands pass the entry over.
      await exclusively(this.gitDir, async () => rmSync(join(admin, 'gitdir'), { force: true }));
      rmSync(admin, { recursive: true, force: true });
    }
    for (const dir of [this.dir, this.sideDir]) discard(this.home, dir);
    rmSync(this.recordFile, { force: true });
    this.record = undefined;
  }

  /** Told where its repository is, so that a damaged worktree can never be taken for part of another. */
  private gitWith(admin: string): Git {
    return new Git(this.dir, { ...this.repository.env, GIT_DIR: admin, GIT_WORK_TREE: this.dir });
  }

  private registrations(): string[] {
    const all = join(this.gitDir, 'worktrees');
    const names = this.record ? [basename(this.record.admin)] : existsSync(all) ? readdirSync(all) : [];
    const isOurs = (admin: string): boolean =>
      resolve(admin, readIfPresent(join(admin, 'gitdir'))?.trimEnd() ?? '') === join(this.dir, '.git');
    return names.map((name) => join(all, name)).filter(isOurs);
  }

  private write(record: WorktreeRecord, durability: { flush: boolean }): void {
    writeJson(this.recordFile, record, durability);
    this.record = record;
  }
}
