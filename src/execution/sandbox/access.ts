import { existsSync, readdirSync } from 'node:fs';
import { basename, dirname, isAbsolute, join, resolve } from 'node:path';
import type { Spec } from '../../core/task/task.ts';
import { settingPath } from '../../platform/config/load.ts';
import type { Config } from '../../platform/config/schema.ts';
import { readIfPresent } from '../../platform/system/files.ts';
import { type Environment, expandTilde, type Home, userHome } from '../../platform/system/home.ts';
import { type AgentFolder, settingsIn } from './agent-folder.ts';
import { cachesOf } from './caches.ts';
import { isWithin, realPath } from './paths.ts';
import { ordered, type Rule, ruleAt, rulesFor } from './rules.ts';

/** Inside a user's sandbox, root's files seem to be nobody's, and ssh does not start if it meets one of those here. */
const SSH_INCLUDES = process.getuid?.() === 0 ? [] : ['/etc/ssh/ssh_config.d'];

export type Place = Pick<Spec, 'repo' | 'checkout' | 'gitDir'>;

export interface RunRequest {
  home: Home;
  config: Config;
  place: Place;
  /** The keeper's folder. */
  runDir: string;
  workspace: string;
  /** The task works in the user's checkout, and so does this run. */
  isShared: boolean;
  env: Environment;
  /** Folders with logins that it must not use. */
  logins?: string[];
  /** `channels` are the folders through which it hears from heeler, or speaks to it. */
  agent?: { folders: AgentFolder[]; channels: string[] };
}

/** What one run may write and read. Working this out changes nothing on disk. */
export class Access {
  readonly workspace: string;
  readonly temporary: string[];
  readonly caches: string[];
  /** Those of the `writable` setting that count. */
  readonly chosen: string[];
  /** No setting makes these writable: the user's repository, and heeler's home. */
  readonly guarded: string[];
  /** Ordered. Some of their paths may not exist. */
  readonly rules: Rule[];

  constructor(readonly request: RunRequest) {
    const { home, config, place, runDir, isShared, env, logins = [], agent } = request;
    const repository = foldersOf(place, home);
    const { dirs, settings, daemons } = cachesOf(env);
    this.workspace = realPath(request.workspace);
    this.guarded = [...repository, ...foldersOfHome(home)];
    // Someone who keeps their whole home folder in git still needs the caches in it.
    const user = realPath(userHome(env));
    const closed = this.guarded.filter((dir) => !isWithin(user, dir));
    const outside = (paths: string[], folders = closed): string[] =>
      [...new Set(paths.map(realPath))].filter((path) => !folders.some((dir) => isWithin(path, dir)));
    this.temporary = outside(['/tmp', '/dev/shm', env.TMPDIR ?? ''].filter(isAbsolute));
    this.caches = outside(dirs);
    this.chosen = outside(writablePaths(home, place.repo, config), this.guarded).filter((path) => existsSync(path));

    const agentFolders = agent?.folders ?? [];
    const envFile = config.env_file ? [resolve(home.root, expandTilde(config.env_file))] : [];
    this.rules = ordered([
      ...rulesFor('write', [...this.temporary, ...this.caches, ...agentFolders.map(({ dir }) => dir)]),
      ...rulesFor('read', settings),
      ...rulesFor('write', this.chosen),
      ...rulesFor('private', outside(daemons)),
      ...rulesFor('read', [...this.guarded, ...agentFolders.flatMap(settingsIn)]),
      ...rulesFor('hidden', [home.secrets, home.jobs, home.trash, home.sessions, home.config, ...envFile]),
      ...rulesFor('hidden', [...SSH_INCLUDES, ...logins]),
      ...rulesFor('read', [runDir]),
      ...rulesFor('write', [this.workspace, ...(agent?.channels ?? [])]),
      ...rulesFor('write', isShared ? [place.checkout, place.gitDir ?? []].flat() : []),
    ]);
  }

  canWrite(path: string): boolean {
    const access = ruleAt(this.rules, realPath(path))?.access;
    return access === 'write' || access === 'private';
  }
}

/** heeler's home, and its worktrees if they lie outside it. */
export function foldersOfHome({ root, worktrees }: Home): string[] {
  return (isWithin(worktrees, root) ? [root] : [root, worktrees]).map(realPath);
}

export function writablePaths(home: Home, repo: string, { writable }: Config): string[] {
  return writable.map((path) => realPath(settingPath(home, repo, path)));
}

/** The user's git directory, and every checkout of it. */
export function foldersOf({ repo, checkout, gitDir }: Place, home: Home): string[] {
  const folders = [repo, checkout, ...(gitDir ? [gitDir, ...checkoutsOf(gitDir)] : [])].map(realPath);
  return [...new Set(folders)].filter((dir) => !isWithin(dir, realPath(home.worktrees)));
}

function checkoutsOf(gitDir: string): string[] {
  const linked = join(gitDir, 'worktrees');
  const dotGits = (existsSync(linked) ? readdirSync(linked) : []).flatMap((name) => {
    const path = readIfPresent(join(linked, name, 'gitdir'))?.trim();
    return path ? resolve(linked, name, path) : [];
  });
  return [gitDir, ...dotGits].filter((path) => basename(path) === '.git').map((path) => dirname(path));
}
