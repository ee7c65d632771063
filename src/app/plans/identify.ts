import { stateOf } from '../../core/task/phase.ts';
import type { Task } from '../../core/task/task.ts';
import { digest } from '../../platform/system/files.ts';

export interface Identified {
  id: string;
  /** The task that an earlier `add` made of the same item. */
  twin?: Task;
}

export type Lookup = (ids: string[]) => Promise<Task[]>;

const NAME_CHARACTERS = 24;

/**
 * Gives each item an id that is the same whenever the plan is added. `idOf` makes it from a digest. An item whose task
 * was cancelled with its whole plan gets a new id, so that the plan can be added again with other flags.
 */
export async function identify<Item extends { identity: string }>(
  plan: string,
  items: Item[],
  idOf: (hexDigest: string, item: Item) => string,
  lookup: Lookup,
): Promise<(Item & Identified)[]> {
  const counts = new Map<string, number>();
  const all = items.map((item) => {
    const identity = item.identity.normalize().replace(/\s+/g, ' ').trim();
    counts.set(identity, (counts.get(identity) ?? 0) + 1);
    return { result: { ...item, id: '' } as Item & Identified, seed: `${plan}\n${identity}\n${counts.get(identity)}` };
  });
  for (let [round, open] = [0, all]; open.length > 0; round++) {
    for (const { result, seed } of open) result.id = idOf(digest(`${seed}\n${round}`), result);
    const twins = new Map(
      (await lookup(open.map(({ result }) => result.id))).map((task) => [task.id.toLowerCase(), task]),
    );
    for (const { result } of open) {
      result.twin = twins.get(result.id.toLowerCase());
      result.id = result.twin?.id ?? result.id;
    }
    open = open.filter(({ result: { twin } }) => twin?.wasCancelledWithPlan && stateOf(twin) === 'cancelled');
  }
  return all.map(({ result }) => result);
}

/** An id that starts with the item's own, or with its first words, so that a person can type the start of it. */
export function readableId(hexDigest: string, { name }: { name: string }): string {
  const words =
    name
      .normalize('NFKD')
      .replace(/\p{M}/gu, '')
      .match(/[a-z\d]+/gi) ?? [];
  const start = words.join('-').slice(0, NAME_CHARACTERS).replace(/-$/, '');
  return `${start.length > 1 ? (/\s/.test(name) ? start.toLowerCase() : start) : 'item'}-${hexDigest.slice(0, 10)}`;
}
