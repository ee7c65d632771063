import * as z from 'zod/mini';
import { flag, integer, text } from '../../contract/values.ts';
import { BadInput } from '../../core/errors.ts';
import { clip } from '../../core/text/format.ts';
import { validate } from '../../platform/config/validate.ts';
import { parseJson } from '../../platform/system/text.ts';
import { field, type Item, keyword, paragraphs, section } from './item.ts';

type Issue = z.output<typeof Issue>;
const Issue = z.object(
  {
    id: field.id,
    title: text,
    description: field.text,
    design: field.text,
    acceptance_criteria: field.text,
    notes: field.text,
    status: field.text,
    priority: z.nullish(integer),
    issue_type: field.text,
    ephemeral: z.nullish(flag),
    is_template: z.nullish(flag),
    dependencies: field.list(z.object({ depends_on_id: field.id, type: field.text }, 'must be a table')),
    comments: field.list(z.object({ text: field.text }, 'must be a table')),
  },
  'must be a table',
);

const STATUSES: Record<string, Item['status']> = {
  open: 'open',
  'in-progress': 'open',
  blocked: 'blocked',
  closed: 'finished',
  tombstone: 'finished',
};
/** beads also keeps its tools' own records as issues. */
const NOT_WORK = ['merge-request', 'message', 'molecule', 'gate', 'agent', 'role', 'rig', 'convoy', 'event'];
const USUAL_PRIORITY = 2;
const PARENT_CHARACTERS = 1_000;

export function beadsItems(content: string, file: string): Item[] {
  const tree = new Tree(issuesIn(content, file));
  return [...tree.issues.values()]
    .filter((issue) => !tree.isOnlyAGroup(issue))
    .map((issue) => {
      const parent = tree.parentOf(issue);
      return {
        key: issue.id,
        identity: issue.id,
        name: issue.id,
        place: `issue ${issue.id}`,
        prompt: paragraphs(
          issue.title,
          issue.description,
          section('Design', issue.design),
          section('Acceptance criteria', issue.acceptance_criteria),
          section('Notes', issue.notes),
          section('Comments', paragraphs(...(issue.comments ?? []).map((comment) => comment.text))),
          section('It is a part of', parent && clip(paragraphs(parent.title, parent.description), PARENT_CHARACTERS)),
        ),
        status: statusOf(issue),
        needs: tree.needsOf(issue),
        follows: [],
        priority: USUAL_PRIORITY - (issue.priority ?? USUAL_PRIORITY),
      };
    });
}

/** A merge can leave an issue on two lines. The later one counts. */
function issuesIn(content: string, file: string): Map<string, Issue> {
  const issues = new Map<string, Issue>();
  for (const [index, line] of content.split('\n').entries()) {
    if (line.trim() === '') continue;
    const [json, place] = [parseJson<{ _type?: string }>(line), `${file}, line ${index + 1}`];
    if (json === null) throw new BadInput(`${place} is not valid JSON: ${clip(line.trim(), 60)}`);
    if ((json._type ?? 'issue') !== 'issue') continue;
    const issue = validate(Issue, json, place);
    issues.set(issue.id, issue);
  }
  return issues;
}

function statusOf({ status, issue_type, ephemeral, is_template }: Issue): Item['status'] {
  const stated = STATUSES[keyword(status || 'open')] ?? 'held';
  const isWork = !NOT_WORK.includes(keyword(issue_type ?? '')) && !ephemeral && !is_template;
  return stated !== 'finished' && !isWork ? 'held' : stated;
}

/** The issues with their parents and children. */
class Tree {
  private readonly children = new Map<Issue, Issue[]>();

  constructor(readonly issues: Map<string, Issue>) {
    for (const issue of issues.values()) this.children.set(issue, []);
    for (const issue of issues.values()) {
      const parent = this.parentOf(issue);
      if (parent) this.children.get(parent)?.push(issue);
    }
  }

  parentOf(issue: Issue): Issue | undefined {
    return this.linked(issue, 'parent-child')[0];
  }

  /** The work of an open epic is that of its children. */
  isOnlyAGroup(issue: Issue): boolean {
    const isEpic = keyword(issue.issue_type ?? '') === 'epic';
    return isEpic && ['open', 'blocked'].includes(statusOf(issue)) && Boolean(this.children.get(issue)?.length);
  }

  /** An issue waits for its children, for what blocks it, and for what blocks its parents from outside. */
  needsOf(issue: Issue): string[] {
    const lineage = this.lineageOf(issue);
    const blockers = lineage.flatMap((member) =>
      this.linked(member, 'blocks').filter((blocker) => !this.lineageOf(blocker).includes(member)),
    );
    const needs = new Set([...blockers, ...(this.children.get(issue) ?? [])].filter((one) => !lineage.includes(one)));
    for (const need of needs)
      if (this.isOnlyAGroup(need)) for (const child of this.children.get(need) ?? []) needs.add(child);
    return [...needs].filter((need) => need !== issue && !this.isOnlyAGroup(need)).map(({ id }) => id);
  }

  /** The issue, its parent, and so on. */
  private lineageOf(issue: Issue): Issue[] {
    const lineage = new Set([issue]);
    for (const member of lineage) lineage.add(this.parentOf(member) ?? member);
    return [...lineage];
  }

  /** Links to issues that were deleted, or are another project's, are left out. */
  private linked({ dependencies }: Issue, type: string): Issue[] {
    return (dependencies ?? [])
      .filter((link) => keyword(link.type || 'blocks') === type)
      .flatMap(({ depends_on_id }) => this.issues.get(depends_on_id) ?? []);
  }
}
