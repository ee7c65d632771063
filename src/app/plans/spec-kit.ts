import type { Item } from './item.ts';
import { type Checkbox, itemOf } from './markdown.ts';

/** `T012 [P] [US1] Create the model`: the id, the labels and the title. */
const TASK = /^[*[]{0,3}(T(?:\d{2,}[a-z]?|XXX))[*\]:.]{0,4}\s+((?:\[(?:P|US\d+)\]\s*)*)(.*)/i;
const DEPENDENCIES = /\bdepends on:?((?:[\s,&+]*(?:and\s+)?T\d+[a-z]?(?:\s*[-–]\s*T\d+)?)+)/gi;
/** A task starts from the work of all that it follows, so no more than this many run side by side. */
const MOST_IN_PARALLEL = 20;

export function isSpecKit(boxes: Checkbox[]): boolean {
  return boxes.filter(({ title }) => TASK.test(title)).length * 2 > boxes.length;
}

/** Tasks run in the file's order. Neighbours under one heading that are marked [P] run side by side. */
export function specKitItems(boxes: Checkbox[]): Item[] {
  const ids = boxes.map(({ title }) => TASK.exec(title)?.[1]?.toUpperCase());
  const positions = new Map(ids.map((id, index) => [id, index]));
  let [before, group]: [string[], string[]] = [[], []];
  let parallelUnder: string | null = null;
  return boxes.map((box, index): Item => {
    const [, id, labels = '', title = box.title] = TASK.exec(box.title) ?? [];
    const key = String(index);
    const item = { key, identity: title, name: id ?? title, ...itemOf(box, title) };
    // A box with no id belongs to a list for the plan's author, such as "Validation Checklist".
    if (!id) return { ...item, status: box.status === 'open' ? 'held' : box.status, needs: [], follows: [] };

    const heading = /\[P\]/i.test(labels) ? box.path.join('\n') : null;
    if (heading === null || heading !== parallelUnder) [before, group] = [group.slice(-MOST_IN_PARALLEL), []];
    parallelUnder = heading;
    const ahead = group.at(-MOST_IN_PARALLEL);
    group.push(key);
    const needs = namedDependencies(`${title}\n${box.rest}`, positions).filter((other) => other !== key);
    return { ...item, status: box.status, needs, follows: ahead ? [ahead] : before };
  });
}

/** Reads "depends on T012, T013" and "depends on T012-T015". */
function namedDependencies(text: string, positions: Map<string | undefined, number>): string[] {
  const lists = [...text.matchAll(DEPENDENCIES)].map(([, list]) => list).join();
  return [...lists.toUpperCase().matchAll(/(T\d+[A-Z]?)(?:\s*[-–]\s*(T\d+))?/g)].flatMap(([, from, to = from]) => {
    const [first, last] = [positions.get(from), positions.get(to)];
    if (first === undefined || last === undefined) return [];
    return Array.from({ length: last - first + 1 }, (_, offset) => String(first + offset));
  });
}
