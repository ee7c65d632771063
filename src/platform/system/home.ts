import { readlinkSync } from 'node:fs';
import { homedir } from 'node:os';
import { dirname, join, resolve } from 'node:path';
import { ownBadge } from './badge.ts';

export type Environment = Record<string, string | undefined>;

export const DEFAULT_STATE = '.local/state';

export const PRIVATE_FILE = { mode: 0o600 };
export const PRIVATE_DIRECTORY = { recursive: true, mode: 0o700 };

/** Where everything lies under `HEELER_HOME`. */
export class Home {
  readonly socket: string;
  /** A second name for it, in a folder that confined runs can see. */
  readonly socketForRuns: string;
  /** Only a caller that can read this may act on tasks. No confined run can. */
  readonly socketKey: string;
  readonly lock: string;
  readonly database: string;
  readonly config: string;
  readonly daemonLog: string;
  /** The command that starts the daemon through systemd or launchd, if it is installed there. */
  readonly service: string;
  readonly serviceScript: string;
  /** Among several hosts: what tells this home from any other, the database that has its tasks, and its clones. */
  readonly identity: string;
  readonly fleet: string;
  readonly clones: string;
  readonly bin: string;
  readonly cache: string;
  readonly jobs: string;
  readonly logs: string;
  readonly pool: string;
  readonly secrets: string;
  readonly sessions: string;
  readonly trash: string;

  constructor(readonly root: string) {
    this.socket = join(root, 'daemon.sock');
    this.socketForRuns = join(root, 'run/daemon.sock');
    this.lock = join(root, 'daemon.lock');
    this.database = join(root, 'heeler.db');
    this.config = join(root, 'config.toml');
    this.daemonLog = join(root, 'daemon.log');
    this.service = join(root, 'service.json');
    this.serviceScript = join(root, 'service.sh');
    this.identity = join(root, 'identity.json');
    this.fleet = join(root, 'fleet.json');
    this.clones = join(root, 'clones');
    this.bin = join(root, 'bin');
    this.cache = join(root, 'cache');
    this.jobs = join(root, 'jobs');
    this.logs = join(root, 'logs');
    this.pool = join(root, 'pool');
    this.secrets = join(root, 'secrets');
    this.socketKey = join(this.secrets, 'socket+key.json');
    this.sessions = join(root, 'sessions');
    this.trash = join(root, 'trash');
  }

  static of(env: Environment): Home {
    const state = env.XDG_STATE_HOME || join(homedir(), DEFAULT_STATE);
    return new Home(resolve(expandTilde(env.HEELER_HOME || ownBadge()?.home || join(state, 'heeler'))));
  }

  /** It may be a link to a folder outside, which runs and git know by its real path. */
  get worktrees(): string {
    const path = join(this.root, 'worktrees');
    try {
      return resolve(this.root, readlinkSync(path));
    } catch {
      return path;
    }
  }

  get files(): string[] {
    const { socket, lock, database, config, daemonLog, service, serviceScript, identity, fleet } = this;
    return [socket, lock, database, config, daemonLog, service, serviceScript, identity, fleet];
  }

  get directories(): string[] {
    return [
      dirname(this.socketForRuns),
      this.bin,
      this.cache,
      this.jobs,
      this.logs,
      this.pool,
      this.secrets,
      this.sessions,
      this.trash,
      this.worktrees,
    ];
  }
}

export function userHome(env: Environment): string {
  return env.HOME || homedir();
}

export function expandTilde(path: string): string {
  return path.replace(/^~(?=\/|$)/, homedir);
}
