import { oneLine } from '../../core/text/format.ts';
import { RUN_MARKER } from '../system/environment.ts';
import type { Execution } from '../system/execute.ts';
import { digest } from '../system/files.ts';
import type { Environment, Home } from '../system/home.ts';
import { executeInShell } from '../system/shells.ts';
import { recordsOf } from './paths.ts';

export type Settings = Record<string, string | boolean>;
type Input = string | Buffer;

/** Nothing in the repository's settings may prompt, linger, or change what heeler commits. */
const UNATTENDED: Settings = {
  'core.hooksPath': '/dev/null',
  'core.fsmonitor': 'false',
  'core.quotePath': 'false',
  'commit.gpgSign': 'false',
  'log.showSignature': 'false',
  'submodule.recurse': 'false',
  'gc.auto': '0',
  'maintenance.auto': 'false',
  'color.ui': 'false',
};

/** A worktree is removed on the strength of what these write, so it must outlast a power cut. */
const WRITES_HISTORY = ['update-index', 'write-tree', 'commit-tree', 'merge-tree', 'fetch', 'update-ref'];

/** Fetches only what is named, and moves no other ref. */
export const FETCH = ['fetch', '--quiet', '--no-tags', '--no-write-fetch-head', '--no-recurse-submodules'];

/** Lets a new daemon find the git commands that the last one left running. */
export function gitMarker(home: Home): string {
  return `git-${digest(home.root).slice(0, 16)}`;
}

/** Git that outlives the daemon dies of SIGPIPE if it prints, so it is never given the time to show progress. */
export function gitEnvironment(home: Home, callerEnv: Environment): Environment {
  return {
    // EMAIL yields to every other source of an address.
    EMAIL: 'heeler@localhost',
    ...callerEnv,
    [RUN_MARKER]: gitMarker(home),
    GIT_TERMINAL_PROMPT: '0',
    GIT_OPTIONAL_LOCKS: '0',
    LC_ALL: 'C',
    GIT_PROGRESS_DELAY: '999999',
  };
}

/** Git in one directory. Arguments reach it as they are, whatever they hold. */
export class Git {
  /** `variables` are kept apart from `env`, because commands with the same `env` share a shell. */
  constructor(
    readonly cwd: string,
    readonly env: Environment,
    private readonly variables: Environment = {},
    private readonly settings: Settings = {},
  ) {}

  /** Git in a repository, with no checkout. */
  static of(home: Home, gitDir: string, callerEnv: Environment): Git {
    return new Git(gitDir, gitEnvironment(home, callerEnv), { GIT_DIR: gitDir });
  }

  with(variables: Environment, settings: Settings = {}): Git {
    return new Git(this.cwd, this.env, { ...this.variables, ...variables }, { ...this.settings, ...settings });
  }

  /** Git in another checkout, which finds its repository by itself. */
  in(checkout: string): Git {
    return new Git(checkout, this.env);
  }

  /** The same repository, with its settings, over the files of any directory. */
  over(dir: string): Git {
    return new Git(dir, this.env, { ...this.variables, GIT_WORK_TREE: dir }, this.settings);
  }

  attempt(args: string[], input?: Input): Promise<Execution> {
    const { cwd, env, variables } = this;
    return executeInShell('git', this.withSettings(args), { cwd, env, variables, input });
  }

  async bytes(args: string[], input?: Input): Promise<Buffer> {
    const execution = await this.attempt(args, input);
    if (execution.exit !== 0) throw gitFailure(args, execution);
    return execution.stdout;
  }

  /** For output of any size. */
  async stream(args: string[], onOutput: (chunk: Buffer) => void): Promise<void> {
    const { cwd, env, variables } = this;
    const execution = await executeInShell('git', this.withSettings(args), { cwd, env, variables, onOutput });
    if (execution.exit !== 0) throw gitFailure(args, execution);
  }

  /** The output, less its last newline. */
  async run(args: string[], input?: Input): Promise<string> {
    return (await this.bytes(args, input)).toString().replace(/\n$/, '');
  }

  async lines(args: string[], input?: Input): Promise<string[]> {
    return (await this.run(args, input)).split('\n').filter(Boolean);
  }

  /** The records of a command that is given `-z`. The paths in them are `RawPath`s. */
  async records(args: string[], input?: Input): Promise<string[]> {
    return recordsOf(await this.bytes(args, input));
  }

  /** The object that each name stands for, or null. */
  async resolve(names: string[]): Promise<(string | null)[]> {
    const lines = await this.run(
      ['cat-file', '--batch-check=%(objectname)'],
      names.map((name) => `${name}\n`).join(''),
    );
    return lines.split('\n').map((line) => (/^[0-9a-f]+$/.test(line) ? line : null));
  }

  async isAncestor(commit: string, of: string): Promise<boolean> {
    return (await this.attempt(['merge-base', '--is-ancestor', commit, of])).exit === 0;
  }

  private withSettings(args: string[]): string[] {
    const isDurable = WRITES_HISTORY.includes(args[0] ?? '') && args[1] !== '-d';
    const settings = {
      ...UNATTENDED,
      ...(isDurable && { 'core.fsync': 'committed,reference', 'core.fsyncMethod': 'fsync' }),
      ...this.settings,
    };
    return [...Object.entries(settings).flatMap(([key, value]) => ['-c', `${key}=${value}`]), ...args];
  }
}

export function gitFailure(args: string[], { exit, stderr }: Execution): Error {
  return new Error(`git ${args[0]}: ${oneLine(stderr, 600) || `exit ${exit}`}`);
}

export function branchRef(branch: string): string {
  return `refs/heads/${branch}`;
}
