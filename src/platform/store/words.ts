// How prompts and queries are cut into words. It is done here, so that both databases find the same.

/** Scripts that join words, or words and particles, with no space between. */
const UNSPACED = String.raw`\p{sc=Hangul}\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}ー\p{sc=Thai}\p{sc=Lao}\p{sc=Khmer}\p{sc=Myanmar}`;
const RUN = new RegExp(
  String.raw`[${UNSPACED}]+|(?:(?![${UNSPACED}])[\p{L}\p{N}\p{M}])+|\p{Extended_Pictographic}`,
  'gu',
);
const IS_UNSPACED = new RegExp(`^[${UNSPACED}]`, 'u');
/** Where a part of `parseHeader2` begins. */
const INNER_START = /(?<=\p{Ll})(?=\p{Lu})|(?<=\p{L})(?=\p{N}+$)/u;
const LONGEST_WORD = 40;

export interface Term {
  word: string;
  /** It also matches the words that start with it. */
  isPrefix: boolean;
}

/** Text without spaces is indexed by each pair of neighbours, so that 오류 is found in 로그인오류를. */
export function wordsOf(text: string): string[] {
  const words = new Set<string>();
  for (const run of runsIn(text)) {
    if (/^[a-z]{1,20}$/.test(run)) words.add(run);
    else if (IS_UNSPACED.test(run)) for (const pair of pairsIn(run)) words.add(pair);
    else for (const part of [run, ...run.split(INNER_START)]) words.add(folded(part));
  }
  return [...words];
}

/** A task matches if it has all of these. */
export function termsOf(query: string): Term[] {
  return [...runsIn(query)].flatMap((run): Term[] => {
    // One letter would be the start of too many words.
    if (!IS_UNSPACED.test(run)) return [{ word: folded(run), isPrefix: run.length > 1 }];
    const pairs = pairsIn(run).slice(0, -1);
    return pairs.length > 0 ? pairs.map((word) => ({ word, isPrefix: false })) : [{ word: run, isPrefix: true }];
  });
}

function runsIn(text: string): Set<string> {
  // A variation selector only changes how a character is drawn.
  return new Set(text.normalize('NFKC').replaceAll('\ufe0f', '').match(RUN));
}

/** The last is the last character alone, so that each character starts one. */
function pairsIn(run: string): string[] {
  return [...run].map((character, index, all) => character + (all[index + 1] ?? ''));
}

function folded(word: string): string {
  const lower = word.toLowerCase();
  return lower.length > LONGEST_WORD ? [...lower].slice(0, LONGEST_WORD).join('') : lower;
}
