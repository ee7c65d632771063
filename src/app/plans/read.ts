import * as z from 'zod/mini';
import { table } from '../../contract/values.ts';
import { BadInput, messageOf } from '../../core/errors.ts';
import { parseToml, validate } from '../../platform/config/validate.ts';
import { isTable, parseJson } from '../../platform/system/text.ts';
import { beadsItems } from './beads.ts';
import { checklistItems } from './checklist.ts';
import type { Item } from './item.ts';
import { checkboxesIn } from './markdown.ts';
import { ralphItems } from './ralph.ts';
import { isSpecKit, specKitItems } from './spec-kit.ts';
import { tagsIn, taskMasterItems } from './task-master.ts';

export interface PlanFile {
  file: string;
  text: string;
  tag?: string;
}

/** heeler's own format has `tasks`, with the keys of `add`. The others are read into `items`. */
export type Plan = { tasks: Record<string, unknown>[] } | { items: Item[] };

const OwnPlan = table({
  tasks: z.array(z.record(z.string(), z.unknown(), 'must be a table'), 'must be a list of tasks'),
});

const WHAT_A_PLAN_IS = `A plan is a Markdown checklist:

  - [ ] Add a --verbose flag
    - it prints each file that is read
  - [ ] Describe the flag in the README

or TOML:

  [[tasks]]
  prompt = "Add a --verbose flag"
  check = "npm test"

or spec-kit's tasks.md, Task Master's tasks.json, ralph's prd.json or beads' issues.jsonl.
To add the whole file as the prompt of one task, use \`heeler add --file\`.`;

/** The content tells the format. The file's name only decides which syntax a broken file is held to. */
export function readPlan({ file, text, tag }: PlanFile): Plan {
  const content = text.replace(/^\ufeff/, '');
  const isJson = /\.jsonl?$/i.test(file) || (!/\.(toml|md)$/i.test(file) && content.trimStart().startsWith('{'));
  const plan = content.trim() === '' ? null : isJson ? fromJson(content, file, tag) : fromText(content, file);
  if (!plan) throw new BadInput(`${file} holds no tasks that heeler can read. ${WHAT_A_PLAN_IS}`);
  return plan;
}

function fromJson(text: string, file: string, tag?: string): Plan | null {
  const [firstLine = ''] = text.trimStart().split('\n', 1);
  const first = parseJson<unknown>(firstLine);
  const isBeads = isTable(first) && ('_type' in first || ('id' in first && 'title' in first && !('tasks' in first)));
  if (/\.jsonl$/i.test(file) || (isBeads && !('userStories' in first))) return { items: beadsItems(text, file) };
  const json = parseWhole(text, file);
  if (!isTable(json)) return null;
  if ('userStories' in json) return { items: ralphItems(json, file) };
  const tags = tagsIn(json);
  return Object.keys(tags).length > 0 ? { items: taskMasterItems(tags, file, tag) } : ownPlan(json, file);
}

function parseWhole(text: string, file: string): unknown {
  try {
    return JSON.parse(text);
  } catch (error) {
    throw new BadInput(`${file} is not valid JSON: ${messageOf(error)}`);
  }
}

function fromText(text: string, file: string): Plan | null {
  const looksLikeToml = /^[ \t]*(\[\[\s*tasks?\s*\]\]|tasks\s*=)/m.test(text);
  if (/\.toml$/i.test(file) || (looksLikeToml && !/\.md$/i.test(file))) return ownPlan(parseToml(text, file), file);
  const boxes = checkboxesIn(text, file);
  if (boxes.length === 0) return null;
  return { items: isSpecKit(boxes) ? specKitItems(boxes) : checklistItems(boxes) };
}

function ownPlan(data: Record<string, unknown>, file: string): Plan | null {
  // A near miss, such as `task`, gets the message that names the right key.
  if (!Object.keys(data).some((key) => /^tasks?$/i.test(key))) return null;
  const plan = validate(OwnPlan, data, file);
  return plan.tasks.length > 0 ? plan : null;
}
