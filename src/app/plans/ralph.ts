import * as z from 'zod/mini';
import { anyText, flag, text } from '../../contract/values.ts';
import { validate } from '../../platform/config/validate.ts';
import { field, type Item, inSequence, paragraphs, section } from './item.ts';

const Story = z.object(
  {
    id: field.id,
    title: text,
    description: field.text,
    acceptanceCriteria: field.list(anyText),
    priority: z.nullish(z.number('must be a number')),
    passes: z.nullish(flag),
    notes: field.text,
    dependsOn: field.list(field.id),
  },
  'must be a table',
);
const Prd = z.object({
  branchName: field.text,
  description: field.text,
  userStories: z.array(Story, 'must be a list'),
});

/** ralph takes one story at a time, the lowest `priority` first. Stories that name dependencies need no such order. */
export function ralphItems(json: unknown, file: string): Item[] {
  const { branchName, description, userStories } = validate(Prd, json, file);
  const items = userStories
    .toSorted((a, b) => (a.priority ?? Number.MAX_VALUE) - (b.priority ?? Number.MAX_VALUE))
    .map(
      (story): Item => ({
        key: story.id,
        // The same file, with the same ids, is written again for each feature.
        identity: `${branchName} ${story.title}`,
        name: story.id,
        place: `story ${story.id}`,
        prompt: paragraphs(
          story.title,
          story.description,
          section('Acceptance criteria', story.acceptanceCriteria?.map((line) => `- ${line}`).join('\n')),
          section('Notes', story.notes),
          section('It is a part of', description),
        ),
        status: story.passes ? 'finished' : 'open',
        needs: story.dependsOn ?? [],
        follows: [],
      }),
    );
  return items.some(({ needs }) => needs.length > 0) ? items : inSequence(items);
}
