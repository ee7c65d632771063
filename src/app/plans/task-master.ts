import * as z from 'zod/mini';
import { text } from '../../contract/values.ts';
import { BadInput } from '../../core/errors.ts';
import { indent, listed } from '../../core/text/format.ts';
import { named, validate } from '../../platform/config/validate.ts';
import { isTable } from '../../platform/system/text.ts';
import { field, type Item, keyword, paragraphs, section } from './item.ts';

const step = {
  title: text,
  description: field.text,
  details: field.text,
  testStrategy: field.text,
  acceptanceCriteria: z.nullish(z.union([z.string(), z.array(z.string())], 'must be text, or a list of texts')),
  status: field.text,
};
const Subtask = z.object(step, 'must be a table');
const Task = z.object(
  { id: field.id, ...step, priority: field.text, dependencies: field.list(field.id), subtasks: field.list(Subtask) },
  'must be a table',
);
const Tag = z.object({ tasks: z.array(Task) });

const STATUSES: Record<string, Item['status']> = {
  pending: 'open',
  todo: 'open',
  'in-progress': 'open',
  blocked: 'blocked',
  done: 'finished',
  completed: 'finished',
  cancelled: 'finished',
};
const PRIORITIES: Record<string, number> = { critical: 2, high: 1, medium: 0, low: -1 };

/** The task lists by tag. A file from before tags has one list, which Task Master calls `master`. */
export function tagsIn(json: Record<string, unknown>): Record<string, unknown> {
  const isTheirs = (task: unknown): boolean => isTable(task) && 'id' in task && 'title' in task && !('prompt' in task);
  const tags = Object.entries(Array.isArray(json.tasks) ? { master: json } : json);
  return Object.fromEntries(
    tags.filter(([, tag]) => isTable(tag) && Array.isArray(tag.tasks) && tag.tasks.some(isTheirs)),
  );
}

export function taskMasterItems(tags: Record<string, unknown>, file: string, wanted?: string): Item[] {
  const read = (tag: string): Item[] =>
    validate(Tag, named(tags, tag, 'tag'), `${file}, tag ${tag}`).tasks.map((task) => itemOf(task, tag));
  if (wanted !== undefined) return read(wanted);
  const all = Object.keys(tags).map((tag) => ({ tag, items: read(tag) }));
  const open = all.filter(({ items }) => items.some(({ status }) => status === 'open'));
  if (open.length > 1)
    throw new BadInput(
      `${file} has open tasks under ${listed(
        open.map(({ tag }) => tag),
        12,
      )}: choose one with --tag`,
    );
  return (open[0] ?? all[0])?.items ?? [];
}

function itemOf(task: z.output<typeof Task>, tag: string): Item {
  const subtasks = (task.subtasks ?? []).map(
    (subtask) => `- [${statusOf(subtask) === 'finished' ? 'x' : ' '}] ${indent(describe(subtask), '  ').trimStart()}`,
  );
  // "3.2" is a subtask, which is done as a part of task 3.
  const needs = (task.dependencies ?? []).map((id) => id.replace(/^(\d+)\.\d+$/, '$1'));
  return {
    key: task.id,
    identity: `${tag} ${task.title}`,
    name: /^\d+$/.test(task.id) ? `task-${task.id}` : task.id,
    place: `task ${task.id}`,
    prompt: paragraphs(describe(task), section('Subtasks (those with an x are finished)', subtasks.join('\n'))),
    status: statusOf(task),
    needs: needs.filter((id) => id !== task.id),
    follows: [],
    priority: PRIORITIES[keyword(task.priority ?? '')],
  };
}

function statusOf({ status }: z.output<typeof Subtask>): Item['status'] {
  return STATUSES[keyword(status || 'pending')] ?? 'held';
}

function describe({ title, description, details, acceptanceCriteria, testStrategy }: z.output<typeof Subtask>): string {
  return paragraphs(
    title,
    description,
    details,
    section('Acceptance criteria', [acceptanceCriteria].flat().join('\n')),
    section('How to test it', testStrategy),
  );
}
