import type { Random } from '../support/random.ts';
import type { Ledger, Line } from './ledger.ts';
import type { Shell } from './shell.ts';

export interface Tools {
  /** A command that adds a marked line to a file, by default a new one. A `#` in the name becomes a new number. */
  write(file?: string, task?: string): string;
  pick<Item>(...items: Item[]): Item;
}

export interface Act {
  script(tools: Tools): string;
  /** It may destroy lines, or copy them, so the repository is compared before and after. */
  rewrites?: boolean;
  /** It takes lines out of a file on purpose. */
  overwrites?: boolean;
  /** Git reads HEAD at the start of this command, and does not notice if the branch moves before its end. */
  ignoresMoves?: boolean;
}

/** Someone who runs git commands in one directory. */
export class Actor {
  constructor(
    readonly shell: Shell,
    readonly dir: string,
    readonly who: Omit<Line, 'file'>,
    readonly ledger: Ledger,
    private readonly random: Random,
  ) {}

  /** An act may fail, as on a conflict or a lock. Only the lines that it did write are recorded. */
  async perform(act: Act, remark = ''): Promise<{ ok: boolean; written: string[] }> {
    const { ledger, who } = this;
    const planned = new Map<string, Line>();
    const script = act.script({
      pick: (...items) => this.random.pick(items),
      write: (name = 'file#.txt', task = who.task as string) => {
        const mark = ledger.newMark();
        const file = name.replace('#', mark.slice('mark-'.length));
        planned.set(mark, { ...who, file, task });
        return `file=${file} && write ${mark} $file`;
      },
    });
    const { ok, output } = await this.shell.run(script, this.dir, who.task ?? who.writer);
    const said = output.split('\n');
    const written = [...planned.keys()].filter((mark) => said.includes(`wrote ${mark}`));
    for (const mark of written) ledger.lines.set(mark, planned.get(mark) as Line);
    const failure = ok ? '' : `  # failed: ${said.find((line) => /^(fatal|error|CONFLICT)/.test(line)) ?? said.at(-1)}`;
    ledger.acts.push(`  ${who.writer} in ${who.task ?? 'the checkout'}${remark}: ${script}${failure}`);
    return { ok, written };
  }
}
