import { oneLine } from '../core/text/format.ts';
import { RUN_MARKER } from '../system/environment.ts';
import type { Execution } from '../system/execute.ts';
import { digest } from '../system/files.ts';
import type { Environment, Home } from '../system/home.ts';
import { executeInShell } from '../system/shells.ts';

/** Nothing in the repository's settings may prompt, linger, or change what heeler commits. */
const UNATTENDED = Object.entries({
  'core.hooksPath': '/dev/null',
  'core.fsmonitor': 'false',
  'core.quotePath': 'false',
  'commit.gpgSign': 'false',
  'merge.verifySignatures': 'false',
  'merge.autoStash': 'false',
  'rerere.enabled': 'false',
  'submodule.recurse': 'false',
  'gc.auto': '0',
  'maintenance.auto': 'false',
  'color.ui': 'false',
}).flatMap(([key, value]) => ['-c', `${key}=${value}`]);

/** A worktree is removed on the strength of what these write, so it must outlast a power cut. */
const WRITES_HISTORY = ['update-index', 'commit', 'merge', 'cherry-pick', 'update-ref'];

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
  constructor(
    readonly cwd: string,
    readonly env: Environment,
  ) {}

  with(env: Environment): Git {
    return new Git(this.cwd, { ...this.env, ...env });
  }

  /** Git in another checkout, which finds its repository by itself. */
  in(checkout: string): Git {
    return new Git(checkout, { ...this.env, GIT_DIR: undefined });
  }

  attempt(args: string[], input?: string): Promise<Execution> {
    const durable =
      WRITES_HISTORY.includes(args[0] ?? '') && args[1] !== '-d' ? ['-c', 'core.fsync=committed,reference'] : [];
    // Without these, which differ from call to call, the tasks of one caller have one environment.
    const { GIT_DIR, GIT_WORK_TREE, GIT_INDEX_FILE, GIT_REFLOG_ACTION, ...env } = this.env;
    const variables = { GIT_DIR, GIT_WORK_TREE, GIT_INDEX_FILE, GIT_REFLOG_ACTION };
    return executeInShell('git', [...UNATTENDED, ...durable, ...args], { cwd: this.cwd, env, variables, input });
  }

  async bytes(args: string[], input?: string): Promise<Buffer> {
    const execution = await this.attempt(args, input);
    if (execution.exit !== 0) throw gitFailure(args, execution);
    return execution.stdout;
  }

  /** The output, less its last newline. */
  async run(args: string[], input?: string): Promise<string> {
    return (await this.bytes(args, input)).toString().replace(/\n$/, '');
  }

  /** For commands that are given `-z`. */
  async list(args: string[]): Promise<string[]> {
    return (await this.run(args)).split('\0').filter(Boolean);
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

  /** The same git, able to commit even where the user has no identity configured. */
  async asCommitter(): Promise<Git> {
    const configured = (await this.attempt(['config', '--get-regexp', '^user\\.(name|email)$'])).stdout.toString();
    const name = /^user\.name ./m.test(configured) ? {} : { GIT_AUTHOR_NAME: 'heeler', GIT_COMMITTER_NAME: 'heeler' };
    return new Git(this.cwd, { ...name, ...this.env });
  }
}

export function gitFailure(args: string[], { exit, stderr }: Execution): Error {
  return new Error(`git ${args[0]}: ${oneLine(stderr, 600) || `exit ${exit}`}`);
}

export function branchRef(branch: string): string {
  return `refs/heads/${branch}`;
}
