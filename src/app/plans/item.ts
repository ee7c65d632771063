import * as z from 'zod/mini';
import { anyText } from '../../contract/values.ts';

/** One piece of work in a plan that was not written for heeler. */
export interface Item {
  /** Unique in the file. Other items refer to it by this. */
  key: string;
  /** What makes it the same item when the file is added again. */
  identity: string;
  /** What tells it from others of the same identity. By default, its prompt. */
  details?: string;
  /** Its task's id starts with this. */
  name: string;
  /** Where it stands in the file, for messages. */
  place: string;
  prompt: string;
  /**
   * An item that is `held` is neither finished nor to be started, such as a deferred one. A `blocked` one is open if it
   * needs an unfinished item. Otherwise it waits for something outside the plan, and is held.
   */
  status: 'open' | 'finished' | 'held' | 'blocked';
  /** Some box inside it is not ticked. */
  hasOpenParts?: boolean;
  /** The items that the file names as its dependencies. */
  needs: string[];
  /** The earlier items that it comes after only because of the file's order. */
  follows: string[];
  priority?: number;
}

/** Fields of the JSON formats. Their writers give null for an empty field, and an id as a number or as text. */
export const field = {
  id: z.pipe(
    z.union([z.string(), z.number()], 'must be text or a number'),
    z.transform((id) => String(id).trim()),
  ),
  text: z.nullish(anyText),
  list: <Schema extends z.ZodMiniType>(of: Schema) => z.nullish(z.array(of, 'must be a list')),
};

/** So that `In Progress`, `in-progress` and `in_progress` are one word. */
export function keyword(text: string): string {
  return text.trim().toLowerCase().replace(/[ _]/g, '-');
}

type Optional = string | null | undefined;

export function paragraphs(...parts: Optional[]): string {
  return parts.flatMap((part) => part?.trim() || []).join('\n\n');
}

export function section(heading: string, text: Optional): string {
  return text?.trim() ? `${heading}:\n${text.trim()}` : '';
}

/** Puts the items in one line, each after the one before. */
export function inSequence(items: Item[]): Item[] {
  return items.map((item, index) => ({ ...item, follows: index > 0 ? [items[index - 1]?.key ?? ''] : [] }));
}
