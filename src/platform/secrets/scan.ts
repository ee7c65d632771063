import { createReadStream, existsSync } from 'node:fs';
import { type Git, gitFailure } from '../git/git.ts';
import { LFS_POINTER, lfsFile } from '../git/lfs.ts';
import { readable, toRaw } from '../git/paths.ts';
import { shapedValuesIn } from '../system/secrets.ts';
import { EncodedSearch } from './encodings.ts';
import type { Secrets } from './values.ts';

/** Longer than any line of a secret, so that one which spans two chunks is still found. */
const OVERLAP = 8_192;
const MOST_FINDS = 200;
const LOG = ['log', '--patch', '-c', '--unified=0', '--text', '--no-renames', '--no-ext-diff', '--no-textconv'];

/** Each text found, with the secret's name. The name is null if the text only looks like a secret. */
type Finds = Map<string, string | null>;

export interface Leaks {
  /** Known secrets in the commit's files, such as "GH_TOKEN in settings.ini". */
  secrets: string[];
  /** The files with text that only looks like a secret. */
  suspects: string[];
  /** An earlier commit or a commit message holds a secret that the final files do not. */
  isInHistory: boolean;
}

/** Looks for secrets in all that was committed since `base`, Git LFS files too. What the base holds does not count. */
export async function findLeaks(
  repository: Git,
  gitDir: string,
  [base, commit]: [string, string],
  secrets: Secrets,
): Promise<Leaks> {
  const scanner = new Scanner(secrets);
  if (commit !== base)
    await repository.stream([...LOG, '--format=%B', `${base}..${commit}`, '--'], (chunk) => scanner.read(chunk));
  const finds: Finds = new Map([...scanner.finds, ...(await findInLfsFiles(gitDir, scanner.lfsFiles, secrets))]);
  const plain = (text: string): string => scanner.decoded.get(text) ?? text;
  const inBase = await locate(repository, base, [...new Set([...finds.keys(), ...scanner.decoded.values()])]);
  for (const text of finds.keys()) if (inBase.has(text) || inBase.has(plain(text))) finds.delete(text);
  const places = await locate(repository, commit, [...finds.keys()]);
  const located = [...places].map(([text, path]) => ({ name: finds.get(text), path }));
  return {
    secrets: [...new Set(located.flatMap(({ name, path }) => (name ? `${name} in ${path}` : [])))],
    suspects: [...new Set(located.flatMap(({ name, path }) => (name ? [] : path)))],
    isInHistory: places.size < finds.size,
  };
}

class Scanner {
  readonly finds: Finds = new Map();
  /** The secret behind each find that is encoded. */
  readonly decoded = new Map<string, string>();
  readonly lfsFiles = new Set<string>();
  private readonly known: [string, string][];
  private readonly encoded: EncodedSearch;
  private tail = '';

  constructor(private readonly secrets: Secrets) {
    this.encoded = new EncodedSearch([...secrets.keys()]);
    this.known = [...secrets].map(([value, name]) => [toRaw(value), name]);
  }

  read(chunk: Buffer): void {
    const text = this.tail + chunk.toString('latin1');
    this.tail = text.slice(-OVERLAP);
    for (const [value, name] of this.known) if (text.includes(value)) this.finds.set(value, name);
    for (const [found, secret] of this.encoded.findIn(text)) {
      this.finds.set(found, `${this.secrets.get(secret)} (encoded)`);
      this.decoded.set(found, toRaw(secret));
    }
    for (const [, oid = ''] of text.matchAll(LFS_POINTER)) this.lfsFiles.add(oid);
    for (const value of shapedValuesIn(text)) {
      const isKnown = this.known.some(([secret]) => secret.includes(value));
      if (!isKnown && this.finds.size < MOST_FINDS) this.finds.set(value, null);
    }
  }
}

/** Finds are keyed by LFS object id, because the commit holds only that pointer and not the secret. */
async function findInLfsFiles(gitDir: string, oids: Set<string>, secrets: Secrets): Promise<Finds> {
  const finds: Finds = new Map();
  for (const oid of [...oids].filter((each) => existsSync(lfsFile(gitDir, each)))) {
    const scanner = new Scanner(secrets);
    for await (const chunk of createReadStream(lfsFile(gitDir, oid), { highWaterMark: 1 << 20 })) scanner.read(chunk);
    if (scanner.finds.size > 0) finds.set(oid, [...scanner.finds.values()].find(Boolean) ?? null);
  }
  return finds;
}

/** Finds a file whose content or name holds each text. The texts go by standard input, which `ps` does not show. */
async function locate(repository: Git, commit: string, texts: string[]): Promise<Map<string, string>> {
  if (texts.length === 0) return new Map();
  const args = ['grep', '--text', '--only-matching', '--null', '--fixed-strings', '-f', '-', commit, '--'];
  const plain = repository.with({}, { 'grep.lineNumber': false, 'grep.column': false });
  const execution = await plain.attempt(args, Buffer.from(texts.join('\n'), 'latin1'));
  if (execution.exit !== 0 && execution.exit !== 1) throw gitFailure(args, execution);
  const matches = [...execution.stdout.toString('latin1').matchAll(/[0-9a-f]+:([^\0]*)\0(.*)\n/g)];
  const names = await repository.records(['ls-tree', '-r', '--name-only', '-z', commit]);
  return new Map(
    texts.flatMap((text) => {
      const path =
        matches.find(([, , found]) => found?.includes(text))?.[1] ?? names.find((name) => name.includes(text));
      return path === undefined ? [] : [[text, readable(path)]];
    }),
  );
}
