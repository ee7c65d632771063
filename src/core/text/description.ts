import { commitOf, type Task } from '../task/task.ts';
import { clip } from './format.ts';
import { inert } from './pull-request.ts';
import { gateReport } from './report.ts';

/** Together they stay under the 65,536 characters that GitHub takes. */
const LONGEST = { account: 20_000, evidence: 20_000 };
const OWN_PART = /^<!-- heeler begins \S+ -->\r?$[\s\S]*?^<!-- heeler ends -->(?=\r?$)/m;

type Mask = (text: string) => string;

/** Tells the pull request that this try at the task has opened from all others. */
export function descriptionMark({ id, createdAt, retriedAt }: Task): string {
  return `<!-- heeler begins ${id}@${Math.max(createdAt, retriedAt)} -->`;
}

/** Of a new pull request. From then on, all but heeler's own part belongs to people. */
export function description(task: Task, mask: Mask): string {
  const [{ issue }, template] = [task.spec, task.gate.pullTemplate ?? ''];
  const account = withClosedFence(inert(clip(mask(task.summary).trim(), LONGEST.account)));
  const headings = template.match(/^#+ .*\S/gm) ?? [];
  const followsTemplate = headings.some((heading) => account.includes(heading));
  const parts = [account, !followsTemplate && template.trim(), issue && `Closes #${issue.number}`, ownPart(task, mask)];
  return parts.filter(Boolean).join('\n\n');
}

/** The description with the latest evidence. What people have written around it stays. */
export function withEvidence(body: string, task: Task, mask: Mask): string {
  return OWN_PART.test(body)
    ? body.replace(OWN_PART, () => ownPart(task, mask))
    : `${body}\n\n${ownPart(task, mask)}`.trim();
}

function ownPart(task: Task, mask: Mask): string {
  return [
    descriptionMark(task),
    `## heeler's gate: ${task.overall}\n`,
    `Task \`${task.id}\`, at ${commitOf(task)}. heeler rewrites this part with each push.\n`,
    withClosedFence(inert(clip(mask(gateReport(task)), LONGEST.evidence))),
    '\n<!-- heeler ends -->',
  ].join('\n');
}

/** A code block that is left open would swallow all that follows. */
function withClosedFence(text: string): string {
  let open = '';
  for (const [, fence = ''] of text.matchAll(/^ {0,3}(`{3,}|~{3,})/gm))
    open = open === '' ? fence : fence.startsWith(open) ? '' : open;
  return open ? `${text}\n${open}` : text;
}
