import { cpSync, existsSync, mkdirSync, readdirSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { dirname, join, relative, resolve } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { branchOf } from '../../../core/ids.ts';
import { branchRef } from '../../../platform/git/git.ts';
import { PathSet, toRaw } from '../../../platform/git/paths.ts';
import { readIfPresent, readJson, statOf, writeJson } from '../../../platform/system/files.ts';
import { type Home, PRIVATE_DIRECTORY } from '../../../platform/system/home.ts';
import { discard } from '../../../platform/system/trash.ts';
import { makeGitDir } from './create.ts';
import { removeWorktree } from './remove.ts';
import { asideDir } from './set-aside.ts';
import { unignoredFiles } from './snapshot.ts';
import { type Artifacts, Worktree } from './worktree.ts';

// A home of format 2 has linked worktrees, which share the user's refs. This gives each a git directory of its own.

const OLD_RECORD = /^\.(.+)\+record\.json$/;
const LOCK_WAITS = { count: 100, ms: 50 };

interface OldRecord {
  /** Its folder in the user's git directory. */
  admin: string;
  furnishings: Omit<Artifacts, 'unignored'> | null;
}

export function linkedWorktrees(home: Home): string[] {
  return readdirSync(home.worktrees).flatMap((name) => OLD_RECORD.exec(name)?.[1] ?? []);
}

/** An agent may be at work in it. It can be run again after a crash. */
export async function upgradeWorktree(home: Home, name: string): Promise<void> {
  const recordFile = join(home.worktrees, `.${name}+record.json`);
  const old = readJson<OldRecord>(recordFile);
  const gitDir = resolve(old?.admin ?? '/', '../..');
  const owner = { task: name, branch: branchOf(name), report: async () => {} };
  const worktree = new Worktree(home, name, { gitDir, checkout: gitDir, env: process.env }, owner);
  // One that cannot be converted has no record, and so is kept whole when its task next needs a worktree.
  const isLinked = old && existsSync(worktree.dir) && existsSync(old.admin);
  // No task's id holds a "+", so such a worktree is a throw-away one.
  if (name.includes('+')) await removeWorktree(new Worktree(home, name, worktree.source, null));
  else if (isLinked && !statOf(worktree.gitDir.path)?.isDirectory()) await convert(worktree, old);
  if (old && readIfPresent(join(old.admin, 'gitdir'))?.trim() === worktree.gitDir.path)
    rmSync(old.admin, { recursive: true });
  rmSync(recordFile);
}

async function convert(worktree: Worktree, { admin, furnishings }: OldRecord): Promise<void> {
  const { repository, sideDir, name, gitDir, git, home } = worktree;
  const ref = branchRef(branchOf(name));
  mkdirSync(sideDir, PRIVATE_DIRECTORY);
  moveSetAsideFiles(worktree);
  const draft = join(sideDir, 'git');
  discard(home, draft);
  await makeGitDir(worktree, draft);
  for (let waits = 0; waits < LOCK_WAITS.count && existsSync(join(admin, 'index.lock')); waits++)
    await sleep(LOCK_WAITS.ms);

  const linked = repository.with({ GIT_DIR: admin });
  const [tip, detached, merging] = await linked.resolve([ref, 'HEAD', 'MERGE_HEAD']);
  const head = tip ?? detached;
  if (!head) throw new Error(`${worktree.dir} has no commit`);
  await git.run(['read-tree', head]);
  const artifacts = furnishings && (await artifactsOf(worktree, furnishings));
  worktree.write({
    head,
    isSwitching: false,
    merging: merging ? [merging] : [],
    conflicts: [],
    branchAt: head,
    artifacts,
  });

  // HEAD, the index and any rebase go on as they are.
  const isLink = (path: string): boolean => /^\/(commondir|gitdir|locked)$/.test(path.slice(admin.length));
  cpSync(admin, draft, { recursive: true, preserveTimestamps: true, filter: (path) => !isLink(path) });
  rmSync(gitDir.path, { force: true });
  renameSync(draft, gitDir.path);
  gitDir.write(ref, head);
  copyStashes(worktree);
  await relinkSubmodules(worktree, admin);
}

function moveSetAsideFiles(worktree: Worktree): void {
  const paths = readJson<string[]>(join(worktree.sideDir, 'paths.json'));
  if (!paths) return;
  mkdirSync(asideDir(worktree), PRIVATE_DIRECTORY);
  for (const name of readdirSync(worktree.sideDir).filter((each) => /^\d+$/.test(each)))
    renameSync(join(worktree.sideDir, name), join(asideDir(worktree), name));
  writeJson(join(asideDir(worktree), 'paths.json'), paths.map(toRaw));
  rmSync(join(worktree.sideDir, 'paths.json'));
}

async function artifactsOf({ git }: Worktree, old: NonNullable<OldRecord['furnishings']>): Promise<Artifacts> {
  const provided = old.provided.map(toRaw);
  const paths = new PathSet(provided);
  const unignored = (await unignoredFiles(git)).filter((path) => paths.covers(path));
  return { ...old, copied: old.copied.map(toRaw), provided, unignored };
}

/** An agent that has stashed its work must be able to take it back. The user's own stash stays as it is. */
function copyStashes({ source, gitDir, name }: Worktree): void {
  const log = readIfPresent(join(source.gitDir, 'logs/refs/stash')) ?? '';
  const own = log.split('\n').filter((line) => line.toLowerCase().includes(`on ${branchOf(name)}: `.toLowerCase()));
  const newest = own.at(-1)?.split(' ')[1];
  if (!newest) return;
  gitDir.write('logs/refs/stash', own.join('\n'));
  gitDir.write('refs/stash', newest);
}

/** Each submodule and its git directory name each other by their paths. */
async function relinkSubmodules({ gitDir, repository }: Worktree, admin: string): Promise<void> {
  const modules = join(gitDir.path, 'modules');
  const files = existsSync(modules) ? readdirSync(modules, { recursive: true, encoding: 'utf8' }) : [];
  for (const name of files.filter((file) => file.endsWith('/objects')).map((file) => dirname(file))) {
    const setting = ['config', `--file=${join(modules, name, 'config')}`, 'core.worktree'];
    const { exit, stdout } = await repository.attempt(setting);
    const dir = resolve(admin, 'modules', name, stdout.toString().trim());
    if (exit !== 0 || !existsSync(dir)) continue;
    await repository.run([...setting, relative(join(modules, name), dir)]);
    writeFileSync(join(dir, '.git'), `gitdir: ${relative(dir, join(modules, name))}\n`);
  }
}
