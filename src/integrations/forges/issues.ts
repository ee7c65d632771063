import { markOf } from '../../core/forge/comments.ts';
import type { IssueText } from '../../core/text/issue.ts';
import type { Forge, Issue } from './forge.ts';
import { noteOn } from './posting.ts';
import { trustedAmong } from './trust.ts';

export type ReadIssue = IssueText & { url: string };

export async function readIssue(forge: Forge, issue: Issue, listed: string[]): Promise<ReadIssue> {
  const comments = (await forge.comments(issue.number)).filter((comment) => !markOf(comment));
  const trusted = await trustedAmong(forge, [issue.author, ...comments.map(({ author }) => author)], listed);
  const heard = comments.filter(({ author }) => trusted.has(author));
  return { ...issue, isByStranger: !trusted.has(issue.author), comments: heard };
}

/** The text of a labelled issue, or why it must not become a task. Null if it has had its task. */
export async function vetIssue(
  forge: Forge,
  issue: Issue,
  label: string,
  listed: string[],
): Promise<ReadIssue | string | null> {
  if (await noteOn(forge, issue.number)) return null;
  // After the text has been read, so that any edit that it holds is seen.
  const labelling = await forge.labelling(issue, label);
  if (!labelling) return 'the forge does not say who labelled it';
  if (!(await trustedAmong(forge, [labelling.by], listed)).has(labelling.by))
    return `${labelling.by} labelled it, and is not trusted`;
  const read = await readIssue(forge, issue, listed);
  if (read.isByStranger && labelling.mayBeEdited)
    return `${issue.author} is not trusted, and may have edited it since it was labelled`;
  return read;
}
