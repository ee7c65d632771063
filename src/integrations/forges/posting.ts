import { markOf, withMark } from '../../core/forge/comments.ts';
import type { NoteJob } from '../../core/forge/issue.ts';
import type { Comment, Reply } from '../../core/forge/pull.ts';
import { type Forge, Refused } from './forge.ts';
import { trustedAmong } from './trust.ts';

/** Marks heeler's one comment on an issue. */
const ISSUE_KEY = 'status';

// Each comment of heeler's ends with a key. So a job that is repeated sees on the forge what it has done already.

export async function postReplies(forge: Forge, number: number, replies: Reply[]): Promise<void> {
  const posted = await marked(forge, await forge.discussion(number));
  for (const { key, thread, text } of replies.filter((reply) => !posted.has(reply.key))) {
    const body = withMark(text, key);
    const isInThread = thread && (await refusalOf(forge.reply(number, thread, body))) === null;
    // Its thread may have been deleted.
    if (!isInThread) await forge.comment(number, body);
  }
}

export async function postNote(forge: Forge, { issue, text }: NoteJob): Promise<void> {
  const [earlier, body] = [await noteOn(forge, issue.number), withMark(text, ISSUE_KEY)];
  if (!earlier) await forge.comment(issue.number, body);
  else if (earlier.text !== body) await forge.editComment(earlier.id, body);
}

export async function noteOn(forge: Forge, issue: number): Promise<Comment | undefined> {
  return (await marked(forge, await forge.comments(issue))).get(ISSUE_KEY);
}

/** Anyone can write a key. Another host may have written one, with its own token. */
async function marked(forge: Forge, comments: Comment[]): Promise<Map<string | undefined, Comment>> {
  const withKey = comments.filter(markOf);
  const authors = withKey.map(({ author }) => author);
  const trusted = await trustedAmong(forge, authors, []);
  return new Map(withKey.filter(({ author }) => trusted.has(author)).map((one) => [markOf(one), one]));
}

/** Null if the change was made. */
export function refusalOf(change: Promise<unknown>): Promise<string | null> {
  return change.then(
    () => null,
    (error) => (error instanceof Refused ? error.message : Promise.reject(error)),
  );
}
