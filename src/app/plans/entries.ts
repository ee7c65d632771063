import { basename } from 'node:path';
import { LIMITS } from '../../contract/limits.ts';
import { BadInput } from '../../core/errors.ts';
import { madeUpId } from '../../core/ids.ts';
import { hasEnded, isEscalated } from '../../core/task/phase.ts';
import { listed, plural } from '../../core/text/format.ts';
import type { ForgottenItems } from '../../platform/store/forgotten-items.ts';
import { digest } from '../../platform/system/files.ts';
import { type Entry, type RawEntry, readEntry, withCheckedPrompt } from '../operations/entries.ts';
import { identify, type Lookup, readableId } from './identify.ts';
import type { Item } from './item.ts';
import { type PlanFile, readPlan } from './read.ts';
import { type Selection, select } from './select.ts';

export interface PlanRequest extends PlanFile {
  /** What the ids of its tasks are made from. */
  name: string;
  parallel?: boolean;
  /** The flags given beside `--plan`. They hold for each entry that does not say otherwise. */
  defaults: RawEntry;
  forgotten?: ForgottenItems;
}

export interface PlanEntries {
  entries: Entry[];
  notes: string[];
}

/** The tasks that a plan asks for. */
export async function entriesOfPlan(request: PlanRequest, lookup: Lookup): Promise<PlanEntries> {
  const plan = readPlan(request);
  if ('items' in plan) return fromItems(plan.items, request, lookup);
  return withoutForgotten(await fromTasks(plan.tasks, request, lookup), request, lookup);
}

/** An id that is given may be used again for another prompt. */
async function withoutForgotten(all: Entry[], { forgotten }: PlanRequest, lookup: Lookup): Promise<PlanEntries> {
  const ended = all.flatMap(({ derivedId, id = derivedId ?? '', prompt }) => {
    const item = forgotten?.get(id);
    return item && !item.mayBeAddedAgain && (derivedId || item.promptHash === digest(prompt)) ? id : [];
  });
  const gone = new Set(ended);
  for (const { id } of await lookup(ended)) gone.delete(id);
  const entries = all
    .filter(({ derivedId, id = derivedId ?? '' }) => !gone.has(id))
    .map((entry) => ({ ...entry, after: entry.after?.filter((id) => !gone.has(id)) }));
  return { entries, notes: gone.size > 0 ? [`left out ${plural(gone.size, 'finished item')}`] : [] };
}

function refuseTooMany(count: number, file: string): void {
  if (count > LIMITS.planTasks) throw new BadInput(`${file} holds ${count} tasks: the limit is 10,000`);
}

async function fromTasks(tasks: RawEntry[], request: PlanRequest, lookup: Lookup): Promise<Entry[]> {
  const { file, name, defaults, forgotten } = request;
  refuseTooMany(tasks.length, file);
  const entries = tasks.map((raw, index) =>
    readEntry(
      { ...defaults, ...((raw.read_only ?? raw['read-only']) ? { merge: false } : {}), ...raw },
      `${file}, task ${index + 1}${typeof raw.id === 'string' ? ` (${raw.id.slice(0, 80)})` : ''}`,
    ),
  );
  const unnamed = entries
    .filter(({ id }) => id === undefined)
    .map((entry) => ({ entry, identity: entry.prompt, prompt: entry.prompt, place: entry.label }));
  for (const { entry, id } of await identify(name, unnamed, madeUpId, lookup, forgotten)) entry.derivedId = id;
  return entries;
}

async function fromItems(items: Item[], request: PlanRequest, lookup: Lookup): Promise<PlanEntries> {
  const { file, name, defaults, forgotten, parallel = false } = request;
  // An agent that finds the file would otherwise go on with the next item, or tick its own and cause a conflict.
  const scope = `This is one item of ${file === '-' ? 'a plan' : `the plan ${basename(file)}`}. Do this item alone, and do not edit the plan.`;
  const scoped = items.map((item) => ({ ...item, prompt: `${item.prompt}\n\n${scope}` }));
  const known = await identify(name, scoped, readableId, lookup, forgotten);
  for (const item of known) if (item.gone) item.status = 'finished';
  const selection = select(known, file, parallel);
  const { chosen } = selection;
  refuseTooMany(chosen.length, file);
  const shared = readEntry({ ...defaults, prompt: file }, '');
  const entries = chosen.map(({ item, after }) =>
    withCheckedPrompt({
      ...shared,
      prompt: item.prompt,
      after: [...(shared.after ?? []), ...after],
      priority: shared.priority ?? item.priority,
      derivedId: item.id,
      label: `${file}, ${item.place}`,
    }),
  );
  return { entries, notes: notesOn(selection, file) };
}

function notesOn({ chosen, finished, held }: Selection, file: string): string[] {
  const places = (items: Item[]): string =>
    listed(
      items.map(({ place }) => place),
      10,
    );
  const halfTicked = finished.filter(({ hasOpenParts }) => hasOpenParts);
  const goingOn = [...finished, ...held].flatMap(({ twin }) =>
    twin && (!hasEnded(twin) || isEscalated(twin)) ? twin.id : [],
  );
  const notes = [
    finished.length > 0 && `left out ${plural(finished.length, 'finished item')}`,
    halfTicked.length > 0 && `also left out the open boxes inside a ticked item: ${places(halfTicked)}`,
    held.length > 0 && `left out what is on hold, is no task, or depends on such an item: ${places(held)}`,
    goingOn.length > 0 &&
      `these tasks go on though their items are no longer open, until you \`heeler cancel\` them: ${listed(goingOn, 10)}`,
    chosen.length === 0 && `${file} has no open item`,
  ];
  return notes.filter((note) => typeof note === 'string');
}
