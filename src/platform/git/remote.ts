import { isAbsolute } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { oneLine } from '../../core/text/format.ts';
import type { Execution } from '../system/execute.ts';
import { exclusively } from '../system/locks.ts';
import { branchRef, FETCH, type Git } from './git.ts';
import { usesLfs } from './lfs.ts';
import { trackingRef } from './target.ts';

/** The waits before each new try at a remote that does not answer. The core repeats the whole job after these. */
const RETRY_MS = [1_000, 2_000, 4_000];
const NO_ENTRY = /authentication failed|could not read username|repository .*not found/i;

interface Wanted {
  branch: string;
  commit: string;
}

/** One git remote, as one repository on this host reaches it. */
export class Remote {
  /** A path in the settings may be relative to the checkout, which is not where these commands run. */
  private readonly address: string;

  constructor(
    readonly git: Git,
    readonly name: string,
    private readonly url: string,
  ) {
    this.address = isAbsolute(url) ? url : name;
  }

  /** Returns the tip that the branch has on the remote, or null if it has no such branch. */
  async fetch(branch: string): Promise<string | null> {
    const ref = trackingRef(this.name, branch);
    const isMissing = ({ stderr }: Execution): boolean => stderr.includes("couldn't find remote ref");
    const outcome = await this.reach(
      [...FETCH, '--refmap=', '--', this.address, `+${branchRef(branch)}:${ref}`],
      ref,
      isMissing,
    );
    return outcome.exit === 0 ? ((await this.git.resolve([ref]))[0] ?? null) : null;
  }

  /** For a branch that must be there. */
  async fetchTarget(branch: string): Promise<string> {
    const tip = await this.fetch(branch);
    if (tip === null) throw new Error(`${this.url} has no branch ${branch}`);
    return tip;
  }

  /** Fetches those of the branches whose commit is not here yet. */
  async fetchMissing(wanted: Wanted[]): Promise<void> {
    const missing = await this.missing(wanted);
    for (const branch of new Set(missing.map((one) => one.branch))) await this.fetch(branch);
    // A merged branch is deleted, but most remotes still allow fetching its commit by hash.
    for (const commit of new Set((await this.missing(missing)).map((one) => one.commit)))
      await this.git.attempt([...FETCH, '--refmap=', '--', this.address, commit]);
  }

  /**
   * Sets the branch to `commit`, or for null deletes it, provided that it is at `expected`. Returns false if it is not,
   * and throws if the remote refuses.
   */
  async push(branch: string, commit: string | null, expected: string | null): Promise<boolean> {
    if (commit !== null) await this.pushLfsFiles(commit);
    const ref = branchRef(branch);
    const args = [
      'push',
      '--porcelain',
      '--no-follow-tags',
      '--recurse-submodules=no',
      `--force-with-lease=${ref}:${expected ?? ''}`,
    ];
    const verdictOf = ({ stdout }: Execution): string | undefined => /^!\t.*\t(.*)$/m.exec(stdout.toString())?.[1];
    const outcome = await this.reach(
      [...args, '--', this.address, `${commit ?? ''}:${ref}`],
      trackingRef(this.name, branch),
      verdictOf,
    );
    const verdict = verdictOf(outcome);
    if (verdict === undefined) return true;
    // The last two messages mean that another push arrived during this one.
    if (/stale info|failed to update ref|incorrect old value/.test(verdict) && (await this.fetch(branch)) !== expected)
      return false;
    const said = outcome.stderr.match(/^remote: .*\S/gm)?.join(' ') ?? '';
    throw new Error(`${this.url} refuses the push of ${branch}: ${oneLine(`${verdict} ${said}`, 600)}`);
  }

  /** Git LFS uploads through a hook, and heeler's pushes run none. */
  private async pushLfsFiles(commit: string): Promise<void> {
    if (usesLfs(this.git.cwd)) await this.reach(['lfs', 'push', this.name, commit], commit, () => false);
  }

  private async missing(wanted: Wanted[]): Promise<Wanted[]> {
    if (wanted.length === 0) return [];
    const found = await this.git.resolve(wanted.map(({ commit }) => `${commit}^{commit}`));
    return wanted.filter((_, index) => !found[index]);
  }

  /** Runs git with retries. `isAnswer` identifies a failure that the remote returned, which is not retried. */
  private async reach(args: string[], ref: string, isAnswer: (execution: Execution) => unknown): Promise<Execution> {
    for (let tries = 0; ; tries++) {
      // Two commands that move one tracking ref would fail on its lock.
      const execution = await exclusively(`${this.git.cwd} ${ref}`, () => this.git.attempt(args));
      if (execution.exit === 0 || isAnswer(execution)) return execution;
      const wait = RETRY_MS[tries];
      if (wait === undefined || NO_ENTRY.test(execution.stderr))
        throw new Error(
          `cannot ${args[0] === 'fetch' ? 'fetch from' : 'push to'} ${this.url}: ${oneLine(execution.stderr, 600)}`,
        );
      await sleep(wait);
    }
  }
}
