import { existsSync } from 'node:fs';
import { join } from 'node:path';
import type { Act, Actor } from './actor.ts';
import { LOG, marksIn, marksInFiles, PRINT_HEAD, reachableMarks, textOf, without } from './marks.ts';
import { SHARED } from './template.ts';

/** One actor's stay in a workspace. It records exactly which lines the actor destroys or adopts. */
export class Visit {
  /** A check cannot destroy the work that it judges, as heeler has saved that already. */
  private readonly saved: string[];
  /** Lines that the actor was given. Committing them again does not make them its own. */
  private readonly given: string[];

  /** `base` holds the lines that the task started from. */
  constructor(
    private readonly actor: Actor,
    base: string[],
  ) {
    const found = marksInFiles(actor.dir);
    this.saved = actor.who.writer === 'check' ? found : [];
    this.given = [...base, ...found.filter((mark) => actor.ledger.lines.get(mark)?.writer === 'check')];
    this.adoptConflict();
  }

  hasConflict(): boolean {
    return this.conflict() !== '';
  }

  async perform(act: Act): Promise<void> {
    const { shell, dir, ledger, who } = this.actor;
    if (!act.rewrites) return void (await this.actor.perform(act));
    const look = async () => (act.overwrites ? marksInFiles(dir) : reachableMarks(shell, dir));
    const before = await look();
    const { written } = await this.actor.perform(act);
    for (const mark of without([...before, ...written], [...(await look()), ...this.saved])) ledger.destroyed.add(mark);
    if (who.writer !== 'check') await this.adoptCopies();
    this.adoptConflict();
  }

  /** A rebase, an amend or a soft reset can turn another branch's lines into the actor's commits or edits. */
  private async adoptCopies(): Promise<void> {
    const { shell, dir, ledger, who } = this.actor;
    const output = await shell.read(`${LOG} --no-merges --committer=${who.task} HEAD --; echo ===; ${PRINT_HEAD}`, dir);
    const [committed, head] = output.split('===\n').map(marksIn);
    const uncommitted = existsSync(join(dir, '.git/MERGE_HEAD')) ? [] : without(marksInFiles(dir), head);
    for (const mark of without([...committed, ...uncommitted], this.given)) {
      const line = ledger.lines.get(mark);
      if (line?.task !== who.task || line.writer === 'check') ledger.adopted.add(mark);
    }
  }

  /** Whoever is shown a conflict decides which of its lines stay. */
  private adoptConflict(): void {
    if (this.actor.who.writer === 'check') return;
    for (const mark of marksIn(this.conflict())) this.actor.ledger.adopted.add(mark);
  }

  private conflict(): string {
    return /^<{7}.*^>{7}/ms.exec(textOf(this.actor.dir, SHARED))?.[0] ?? '';
  }
}
