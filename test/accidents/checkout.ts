import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import type { Act, Actor } from './actor.ts';
import { marksIn, marksInFiles, PRINT_HEAD, PRINT_INDEX, reachableMarks, textOf, without } from './marks.ts';

const OWN_FILES = ['HEAD', 'config', 'logs/refs/stash', 'info/exclude', 'MERGE_HEAD', 'rebase-merge/head-name'];

interface State {
  /** Refs, stash, config and hooks, as lines of text. */
  settings: string[];
  /** Such as `staged mark-7`. */
  edits: string[];
}

const markOf = (edit: string) => edit.slice(edit.indexOf('mark-'));

/** The user in their own repository. Before each act, and at the end, all must be as they last left it. */
export class Checkout {
  private left: State = { settings: [], edits: [] };
  /** False after a race in which the user's own git may have left edits, as when it fails half way. */
  private knowsAllEdits = true;

  constructor(private readonly user: Actor) {}

  async remember(): Promise<void> {
    this.left = await this.state();
  }

  isOnTaskBranch(): boolean {
    return this.gitFile('HEAD').startsWith('ref: refs/heads/heeler/');
  }

  /** For a moment at which heeler stands still. */
  async perform(act: Act): Promise<void> {
    await this.verify();
    const finish = await this.watchLines(act);
    await finish((await this.user.perform(act)).written);
    await this.remember();
  }

  /** For a moment at which heeler may be merging. The act begins when `start` resolves. */
  async race(act: Act, start = async () => {}): Promise<void> {
    const before = this.left.edits;
    const own = before.map(markOf);
    await this.verify(own);
    const finish = await this.watchLines(act);
    await start();
    const merges = this.countMerges();
    const { ok, written } = await this.user.perform(act, ', in a race');
    const isOvertaken = act.ignoresMoves && this.countMerges() > merges;
    await finish(written);
    await this.remember();
    if (isOvertaken) this.excuseEdits();
    // A merge that is half done looks like edits too. The acts of a race remove no line from a file.
    const isOwn = (edit: string) => !edit.includes('removal') && [...own, ...written].includes(markOf(edit));
    this.left.edits = this.left.edits.filter((edit) => before.includes(edit) || isOwn(edit));
    this.knowsAllEdits &&= ok && !isOvertaken;
  }

  /** With `only`, edits of other lines are not judged. */
  async verify(only?: string[]): Promise<void> {
    const judged = only ?? (this.knowsAllEdits ? null : this.left.edits.map(markOf));
    const { settings, edits } = await this.state();
    const found = [...settings, ...edits.filter((edit) => judged?.includes(markOf(edit)) ?? true)];
    const expected = [...this.left.settings, ...this.left.edits];
    const [gone, added] = [without(expected, found), without(found, expected)];
    if (gone.length + added.length > 0) this.user.ledger.fault('user disturbed', `gone [${gone}], new [${added}]`);
    if (only) return;
    this.left = { settings, edits };
    this.knowsAllEdits = true;
  }

  /** The user's command may have put HEAD back under the merged files. It would do the same to `git pull`. */
  private excuseEdits(): void {
    const { ledger } = this.user;
    ledger.acts.push(`  heeler merged during that command, which left [${this.left.edits}]`);
    for (const mark of this.left.edits.map(markOf)) if (ledger.lines.get(mark)?.task) ledger.adopted.add(mark);
  }

  private countMerges(): number {
    return this.gitFile('logs/refs/heads/main').split('\theeler merge').length - 1;
  }

  /** Returns a function to call after the act. It records which of the user's own lines the act destroyed. */
  private async watchLines(act: Act) {
    const { shell, dir, ledger } = this.user;
    // heeler's branches may hold a line that the user has removed, and need not keep it.
    const look = () => reachableMarks(shell, dir, "--exclude='heeler/*' --branches --tags");
    const before = act.rewrites ? await look() : null;
    return async (written: string[]) => {
      const gone = before ? without([...before, ...written], await look()) : [];
      for (const mark of gone) if (ledger.lines.get(mark)?.task === null) ledger.destroyed.add(mark);
    };
  }

  private async state(): Promise<State> {
    const { shell, dir } = this.user;
    const script = `git for-each-ref --format='%(refname) %(objectname)'; echo ===; ${PRINT_HEAD}; echo ===; ${PRINT_INDEX}; echo`;
    const [refs, ...texts] = (await shell.read(script, dir)).split(/^===$/m);
    const [head, index, files] = [...texts.map(marksIn), marksInFiles(dir)];
    const mayMove = this.isBusyWithTarget() ? /^refs\/(heads\/)?heeler\// : /^refs\/((heads\/)?heeler\/|heads\/main )/;
    return {
      settings: [
        ...refs.split('\n').filter((ref) => ref.startsWith('refs/') && !mayMove.test(ref)),
        ...OWN_FILES.flatMap((name) =>
          this.gitFile(name)
            .split('\n')
            .map((line) => `${name}: ${line}`),
        ),
        ...readdirSync(join(dir, '.git/hooks')),
      ],
      edits: [
        ...without(index, head).map((mark) => `staged ${mark}`),
        ...without(head, index).map((mark) => `staged removal of ${mark}`),
        ...without(files, index).map((mark) => `unstaged ${mark}`),
        ...without(index, files).map((mark) => `unstaged removal of ${mark}`),
      ],
    };
  }

  /** Moving the target under the user's merge or rebase would spoil it. */
  private isBusyWithTarget(): boolean {
    const branch = this.gitFile('MERGE_HEAD') ? this.gitFile('HEAD') : this.gitFile('rebase-merge/head-name');
    return branch.endsWith('refs/heads/main\n');
  }

  private gitFile(name: string): string {
    return textOf(this.user.dir, '.git', name);
  }
}
