import { parseSource } from '../syntax/languages.ts';
import { definitionsIn } from '../syntax/outline.ts';
import type { FileVersions } from '../weakened-tests.ts';

/** A string that names a module, a file or an attribute, as `mock.patch` takes one. */
const NAMING_STRING = /^(["'`])[\w@-]*([./][\w-]*)+\1$/;

/** What the work has renamed or moved in the code. A test that follows that expects what it did before. */
export class Renames {
  /** Each old name that a test has replaced, with its new one. */
  readonly followed = new Map<string, string>();

  private constructor(
    private readonly gone: Set<string>,
    private readonly come: Set<string>,
    private readonly moved: Set<string>,
  ) {}

  static readonly none = new Renames(new Set(), new Set(), new Set());

  static async in(code: FileVersions[]): Promise<Renames> {
    const [before, after, moved] = [new Set<string>(), new Set<string>(), new Set<string>()];
    for (const file of code) {
      const [was, is] = [await namesIn(file.oldPath, file.before), await namesIn(file.path, file.after)];
      for (const name of was) before.add(name);
      for (const name of was) if (!is.has(name)) moved.add(name);
      for (const name of is) after.add(name);
    }
    const only = (one: Set<string>, other: Set<string>): Set<string> =>
      new Set([...one].filter((name) => !other.has(name)));
    return new Renames(only(before, after), only(after, before), moved);
  }

  /** Whether the tokens differ only by names that the code has changed, and each name always in the same way. */
  explain(before: string[], after: string[]): boolean {
    if (before.length !== after.length) return false;
    const pairs = new Map(this.followed);
    const isFollowed = (was: string, is = ''): boolean => {
      if (was === is) return true;
      if (NAMING_STRING.test(was)) {
        const [oldWords, newWords] = [was.split(/\b/), is.split(/\b/)];
        return (
          oldWords.length === newWords.length && oldWords.every((word, index) => isFollowed(word, newWords[index]))
        );
      }
      if (!this.gone.has(was) || !this.come.has(is) || (pairs.get(was) ?? is) !== is) return false;
      pairs.set(was, is);
      return true;
    };
    if (!before.every((token, index) => isFollowed(token, after[index]))) return false;
    for (const [was, is] of pairs) this.followed.set(was, is);
    return true;
  }

  /** Whether an import names something that is no longer where it was. */
  outdate(statement: string): boolean {
    return statement.split(/\W+/).some((word) => this.moved.has(word));
  }

  /** An old test, with the new names that other tests have shown. */
  applyTo(text: string): string {
    return text.replace(/\w+/g, (word) => this.followed.get(word) ?? word);
  }
}

/** The words of a file's path, and what it defines. */
async function namesIn(path: string, text: string | null): Promise<Set<string>> {
  if (text === null) return new Set();
  const source = await parseSource(path, text);
  return new Set([...path.replace(/\.\w+$/, '').split(/\W+/), ...(source ? definitionsIn(source) : [])]);
}
