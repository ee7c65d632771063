import { clip } from '../text/format.ts';
import type { Comment, Request, ReviewState } from './pull.ts';

/** What one round takes. The rest waits for the next. */
const ROUND = { comments: 50, characters: 100_000 };
const LONGEST_COMMENT = 20_000;
const MOST_STRANGERS = 10;

/** Only as the last line, because a person's reply may quote one of heeler's. */
const OWN_MARK = /(?:^|\n)<!-- heeler (\S+) -->\s*$/;
const ONLY_PRAISE =
  /^(?:lgtm|looks good(?: to me)?|approved?|thanks?(?: you)?|(?:nice|great|good)(?: work| job)?|ship it|\+1|[\s.,!]|👍|🚀|🎉|✅)*$/iu;

export function withMark(text: string, key: string): string {
  return `${text}\n\n<!-- heeler ${key} -->`;
}

/** The key of a comment that heeler wrote. The token's user may be a person, so the author alone does not show that. */
export function markOf({ text }: Pick<Comment, 'text'>): string | undefined {
  return OWN_MARK.exec(text.slice(-500))?.[1];
}

export function isSameLogin(one: string, other: string): boolean {
  return one.toLowerCase() === other.replace(/^@/, '').toLowerCase();
}

export interface Sorted {
  requests: Request[];
  strangers: string[];
  /** What the trusted reviewers have last said. */
  verdict: Exclude<ReviewState, 'required'>;
}

/** Picks what an agent may and should read. `comments` are oldest first. */
export function sortComments(comments: Omit<Request, 'answer'>[], trusted: Set<string>, handled: string[]): Sorted {
  const known = new Set(handled);
  const heard = comments.filter(({ author }) => trusted.has(author));
  const verdicts = [...new Map(heard.flatMap(({ author, verdict }) => (verdict ? [[author, verdict]] : []))).values()];
  const requests: Request[] = [];
  let room = ROUND.characters;
  for (const comment of heard.filter((one) => !known.has(one.key) && !markOf(one) && asksSomething(one))) {
    if (requests.length === ROUND.comments || room <= 0) break;
    requests.push({ ...comment, text: clip(comment.text, LONGEST_COMMENT) });
    room -= Math.min(comment.text.length, LONGEST_COMMENT);
  }
  const strangers = comments.filter((one) => !trusted.has(one.author) && asksSomething(one));
  return {
    requests,
    strangers: [...new Set(strangers.map(({ author }) => author))].slice(0, MOST_STRANGERS),
    verdict: verdicts.includes('changes_requested') ? 'changes_requested' : (verdicts[0] ?? 'none'),
  };
}

function asksSomething({ text }: Comment): boolean {
  return text.length > 100 || !ONLY_PRAISE.test(text);
}
