import { BadInput } from '../../core/errors.ts';
import { stateOf } from '../../core/task/phase.ts';
import { clip } from '../../core/text/format.ts';
import type { Identified } from './identify.ts';
import type { Item } from './item.ts';

type Known = Item & Identified;

export interface Selection {
  /** The open items, each with the ids of the tasks that it comes after. */
  chosen: { item: Known; after: string[] }[];
  finished: Known[];
  /** The items that are held, and the open ones that need such an item. */
  held: Known[];
}

/** Chooses the items that become tasks. With `isParallel`, the order of the file makes no item wait. */
export function select(items: Known[], file: string, isParallel: boolean): Selection {
  const byKey = indexed(items, file);
  const needsOf = (item: Known): Known[] =>
    item.needs.map((key) => {
      const need = byKey.get(key);
      if (need) return need;
      throw new BadInput(
        `${file}, ${item.place}: it depends on ${JSON.stringify(clip(key, 80))}, which is not in the file`,
      );
    });
  const held = heldAmong(items, needsOf);
  const isChosen = (item: Known): boolean => item.status !== 'finished' && !held.has(item);
  // The work of a task that is done may not be merged yet, so a new task starts from it though its item is ticked.
  const canBeFollowed = (item: Known): boolean => {
    const state = item.twin && stateOf(item.twin);
    return state === 'done' || (isChosen(item) && state !== 'cancelled');
  };

  const chosen: Selection['chosen'] = [];
  // For each item, the tasks to wait for in its place: its own or, if it has none, those before it.
  const standIns = new Map<string, string[]>();
  for (const item of items) {
    const before = isParallel ? [] : [...new Set(item.follows.flatMap((key) => standIns.get(key) ?? []))];
    standIns.set(item.key, canBeFollowed(item) ? [item.id] : before);
    if (!isChosen(item)) continue;
    const needed = needsOf(item).filter(canBeFollowed);
    chosen.push({ item, after: [...new Set([...before, ...needed.map(({ id }) => id)])] });
  }
  return { chosen, finished: items.filter(({ status }) => status === 'finished'), held: [...held] };
}

function indexed(items: Known[], file: string): Map<string, Known> {
  const byKey = new Map<string, Known>();
  for (const item of items) {
    if (byKey.has(item.key)) throw new BadInput(`${file}, ${item.place}: its id is used twice`);
    byKey.set(item.key, item);
  }
  return byKey;
}

function heldAmong(items: Known[], needsOf: (item: Known) => Known[]): Set<Known> {
  const dependants = new Map<Known, Known[]>(items.map((item) => [item, []]));
  for (const item of items.filter(({ status }) => status === 'open' || status === 'blocked'))
    for (const need of needsOf(item)) dependants.get(need)?.push(item);
  const isHeld = (item: Known): boolean =>
    item.status === 'held' || (item.status === 'blocked' && needsOf(item).every(({ status }) => status === 'finished'));
  const held = new Set(items.filter(isHeld));
  for (const item of held) for (const dependant of dependants.get(item) ?? []) held.add(dependant);
  return held;
}
