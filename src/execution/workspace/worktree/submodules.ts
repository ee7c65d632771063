import { existsSync, mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { SUBMODULE_MODE } from '../../../platform/git/changes.ts';
import { FETCH, Git } from '../../../platform/git/git.ts';
import { readable } from '../../../platform/git/paths.ts';
import { adminDirOf } from '../../../platform/git/repository.ts';
import { Caches } from './caches.ts';
import { diskSettings } from './disk-settings.ts';
import { readTemplate, writeGitDir } from './git-dir-template.ts';
import { readIndex } from './index-entries.ts';
import { PrivateGitDir } from './private-git-dir.ts';
import type { Worktree } from './worktree.ts';

interface Submodule {
  dir: string;
  commit: string;
  /** The user's own copy. Its git directory is null if they have none. */
  checkout: string;
  gitDir: string | null;
}

/** Brings the submodules that the user has to their commits, from the user's copies. It leaves alone one with edits. */
export async function updateSubmodules(worktree: Worktree): Promise<void> {
  for await (const submodule of submodulesOf(worktree)) {
    const { dir, commit, gitDir } = submodule;
    if (gitDir === null) continue;
    const [own, source] = [new PrivateGitDir(adminDirOf(dir), null), repositoryOf(worktree, gitDir, dir)];
    const isThere = existsSync(join(dir, '.git'));
    if (isThere && (own.stamp().startsWith(commit) || (await holdsWork(worktree, submodule)))) continue;
    await fetchIfMissing(source, commit, dir.slice(worktree.dir.length + 1));
    mkdirSync(dir, { recursive: true });
    if (!isThere)
      writeGitDir(
        own.path,
        await readTemplate(source, gitDir, ['refs/remotes', 'refs/tags']),
        diskSettings(worktree.home),
      );
    await filesOf(worktree, submodule).run(['read-tree', '--reset', '-u', commit]);
    own.write('HEAD', commit);
  }
}

async function fetchIfMissing(source: Git, commit: string, path: string): Promise<void> {
  if ((await source.resolve([`${commit}^{commit}`]))[0]) return;
  const args = [...FETCH, '--refmap=', 'origin', commit];
  const { exit, stderr } = await source.attempt(args);
  const cause = stderr.trim().split('\n').at(-1);
  if (exit !== 0)
    throw new Error(
      `the submodule ${path} is at ${commit.slice(0, 10)}, which neither your copy nor its remote gives (${cause})`,
    );
}

/** The submodules with edits, or with commits that would be lost with the worktree. */
export async function unsavedSubmodules(worktree: Worktree): Promise<string[]> {
  const unsaved: string[] = [];
  for await (const submodule of submodulesOf(worktree)) {
    if (existsSync(join(submodule.dir, '.git')) && (await holdsWork(worktree, submodule)))
      unsaved.push(submodule.dir.slice(worktree.dir.length + 1));
  }
  return unsaved;
}

/** Each is given before its own submodules are looked for. */
async function* submodulesOf(
  worktree: Worktree,
  parent: Omit<Submodule, 'commit'> = { ...worktree.source, dir: worktree.dir },
): AsyncGenerator<Submodule> {
  if (!existsSync(join(parent.dir, '.gitmodules'))) return;
  const git = parent.dir === worktree.dir ? worktree.git : filesOf(worktree, parent);
  const [entries, names] = await Promise.all([readIndex(git), namesByPath(git)]);
  for (const [rawPath, { mode, object: commit }] of entries) {
    if (mode !== SUBMODULE_MODE) continue;
    const path = readable(rawPath);
    const checkout = join(parent.checkout, path);
    // The user's checkout may be on a branch that lacks it.
    const places = [adminDirOf(checkout), parent.gitDir && join(parent.gitDir, 'modules', names.get(path) ?? path)];
    const gitDir = places.find((place) => place && existsSync(join(place, 'objects'))) ?? null;
    const submodule = { dir: join(parent.dir, path), commit, checkout, gitDir };
    yield submodule;
    yield* submodulesOf(worktree, submodule);
  }
}

async function namesByPath(git: Git): Promise<Map<string, string>> {
  const { stdout } = await git.attempt(['config', '--file=.gitmodules', '-z', '--get-regexp', '\\.path$']);
  const entries = [...stdout.toString().matchAll(/submodule\.(.*)\.path\n([^\0]*)/g)];
  return new Map(entries.map(([, name = '', path = '']) => [path, name]));
}

/** A submodule's config names the user's directory for it, which may not exist. */
function repositoryOf({ home, source }: Worktree, gitDir: string, dir: string): Git {
  return Git.of(home, gitDir, source.env).with({ GIT_WORK_TREE: dir });
}

/** Git over a submodule's files, index and objects, but with the user's settings. */
function filesOf(worktree: Worktree, { dir, gitDir }: Pick<Submodule, 'dir' | 'gitDir'>): Git {
  const own = adminDirOf(dir);
  const variables = {
    GIT_INDEX_FILE: join(own, 'index'),
    GIT_ALTERNATE_OBJECT_DIRECTORIES: JSON.stringify(join(own, 'objects')),
  };
  return repositoryOf(worktree, gitDir ?? worktree.source.gitDir, dir)
    .over(dir)
    .with(variables, diskSettings(worktree.home));
}

async function holdsWork(worktree: Worktree, submodule: Submodule): Promise<boolean> {
  const own = repositoryOf(worktree, adminDirOf(submodule.dir), submodule.dir);
  const files = filesOf(worktree, submodule);
  const [head] = await own.resolve(['HEAD']);
  if (!head) return true;
  const [edited, added, commits] = await Promise.all([
    files.run(['diff', '--name-only', '--no-ext-diff', '--ignore-submodules=all', head, '--']),
    files.records(['ls-files', '--others', '--exclude-standard', '-z']),
    own.lines(['rev-list', '--all', '--not', '--remotes', '--tags']),
  ]);
  const caches = new Caches(submodule.dir);
  if (edited !== '' || added.some((path) => !caches.holding(path))) return true;
  if (commits.length === 0 || submodule.gitDir === null) return commits.length > 0;
  return (await repositoryOf(worktree, submodule.gitDir, submodule.dir).resolve(commits)).includes(null);
}
