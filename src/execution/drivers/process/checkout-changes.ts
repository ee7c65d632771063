import { lstatSync } from 'node:fs';
import { basename, join, relative, resolve } from 'node:path';
import type { FinishedCall } from '../../../core/watchdog/observation.ts';
import { Git } from '../../../platform/git/git.ts';
import { uncommittedFiles } from '../../../platform/git/repository.ts';
import { userHome } from '../../../platform/system/home.ts';
import type { JobContext } from '../../jobs/context.ts';
import { isWithin } from '../../sandbox/paths.ts';

const MOST_CALLS = 200;

/**
 * Finds what an agent that is not confined has changed in the user's checkout. The user works there too, so a change
 * counts only if one of the agent's calls accounts for it.
 */
export class CheckoutChanges {
  private readonly checkout: string;
  /** The ways in which a command may write the checkout's path. */
  private readonly spellings: string[];
  private readonly edited = new Set<string>();
  private readonly commands: string[] = [];

  constructor(
    private readonly context: JobContext,
    private readonly workspace: string,
  ) {
    this.checkout = context.task.spec.checkout;
    const fromHome = relative(userHome(context.callerEnv), this.checkout);
    this.spellings = [this.checkout, `~/${fromHome}`, `$HOME/${fromHome}`, relative(workspace, this.checkout)];
  }

  note(calls: FinishedCall[]): void {
    if (this.context.task.spec.sharedDir !== null) return;
    for (const { edits, summary, outcome } of calls) {
      if (this.edited.size + this.commands.length >= MOST_CALLS) return;
      if (edits === null) {
        if (this.spellings.some((path) => summary.includes(path))) this.commands.push(summary);
        continue;
      }
      const file = resolve(this.workspace, edits);
      if (outcome === 'ok' && isWithin(file, this.checkout) && !isWithin(file, this.workspace))
        this.edited.add(relative(this.checkout, file));
    }
  }

  /** The changed files, relative to the checkout. */
  async since(startedAt: number): Promise<string[]> {
    const git = new Git(this.checkout, this.context.callerEnv);
    // The attempt's outcome stands even if the checkout cannot be read.
    const changed = this.commands.length > 0 ? await uncommittedFiles(git).catch(() => []) : [];
    const isAccountedFor = (file: string): boolean =>
      this.commands.some((command) => command.includes(basename(file))) &&
      (lstatSync(join(this.checkout, file), { throwIfNoEntry: false })?.ctimeMs ?? startedAt) >= startedAt;
    return [...new Set([...this.edited, ...changed.filter(isAccountedFor)])];
  }
}
