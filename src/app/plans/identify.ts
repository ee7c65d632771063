import { BadInput } from '../../core/errors.ts';
import { mayBeAddedAgain } from '../../core/task/plan.ts';
import type { Task } from '../../core/task/task.ts';
import { listed } from '../../core/text/format.ts';
import type { ForgottenItem, ForgottenItems } from '../../platform/store/forgotten-items.ts';
import { digest } from '../../platform/system/files.ts';
import type { Item } from './item.ts';

export interface Identified {
  id: string;
  /** The task that an earlier `add` made of the same item. */
  twin?: Task;
  /** What stays of that task, once heeler has forgotten it. */
  gone?: ForgottenItem;
}

export type Lookup = (ids: string[]) => Promise<Task[]>;

const NAME_CHARACTERS = 24;

type Identifiable = Pick<Item, 'identity' | 'details' | 'prompt' | 'place'> & Partial<Pick<Item, 'status'>>;

/** An item has two possible ids. Items that share a title need the one that their details go into. */
interface Choice<One> {
  item: One;
  byTitle: Identified;
  byDetails: Identified;
}

/** Gives each item an id that is the same whenever the plan is added. `idOf` makes it from a digest. */
export async function identify<One extends Identifiable>(
  plan: string,
  items: One[],
  idOf: (hexDigest: string, item: One) => string,
  lookup: Lookup,
  forgotten?: ForgottenItems,
): Promise<(One & Identified)[]> {
  const counts = new Map<string, number>();
  const choices = items.map((item) => {
    const title = `${plan}\n${evened(item.identity)}`;
    const whole = `${title}\n${evened(item.details ?? item.prompt)}`;
    counts.set(whole, (counts.get(whole) ?? 0) + 1);
    const seeded = (seed: string): Seeded => ({ id: '', idIn: (round) => idOf(digest(`${seed}\n${round}`), item) });
    return { item, byTitle: seeded(title), byDetails: seeded(`${whole}\n${counts.get(whole)}`) };
  });
  await findTwins(
    choices.flatMap(({ byTitle, byDetails }) => [byTitle, byDetails]),
    lookup,
    forgotten,
  );

  const rivals = new Map<string, Choice<One>[]>();
  for (const choice of choices.filter(({ byDetails }) => !byDetails.twin && !byDetails.gone)) {
    const group = rivals.get(choice.byTitle.id) ?? [];
    rivals.set(choice.byTitle.id, group);
    group.push(choice);
  }
  const owners = new Set([...rivals.values()].map(ownerOfTitle));
  return choices.map((choice) => {
    const { id, twin, gone } = owners.has(choice) ? choice.byTitle : choice.byDetails;
    return { ...choice.item, id, twin, gone };
  });
}

function evened(text: string): string {
  return text.normalize().replace(/\s+/g, ' ').trim();
}

interface Seeded extends Identified {
  idIn(round: number): string;
}

/** An id whose item may be added again is passed over, and the next round's is tried. */
async function findTwins(all: Seeded[], lookup: Lookup, forgotten?: ForgottenItems): Promise<void> {
  for (let [round, open] = [0, all]; open.length > 0; round++) {
    for (const one of open) one.id = one.idIn(round);
    const twins = new Map((await lookup(open.map(({ id }) => id))).map((task) => [task.id.toLowerCase(), task]));
    for (const one of open) {
      one.twin = twins.get(one.id.toLowerCase());
      one.id = one.twin?.id ?? one.id;
      one.gone = one.twin ? undefined : forgotten?.get(one.id);
    }
    open = open.filter(({ twin, gone }) => (twin ? mayBeAddedAgain(twin) : gone?.mayBeAddedAgain));
  }
}

/** Which of the items with one title is known by that title alone, if any is. */
function ownerOfTitle<One extends Identifiable>(rivals: Choice<One>[]): Choice<One> | undefined {
  const { id, twin, gone } = rivals[0]?.byTitle ?? {};
  const earlier = twin?.spec ?? gone;
  if (rivals.length === 1) return rivals[0];
  if (!earlier) return undefined;
  const owner =
    rivals.find(({ item }) => digest(item.prompt) === earlier.promptHash) ??
    rivals.find(({ item }) => item.status === 'finished');
  if (owner) return owner;
  const places = listed(rivals.map(({ item }) => item.place));
  throw new BadInput(
    `${places} have the title of the task ${id}, and none has its text: give the new ones other titles`,
  );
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
