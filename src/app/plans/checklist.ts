import { type Item, inSequence } from './item.ts';
import { type Checkbox, promptOf } from './markdown.ts';

/** A Markdown checklist is worked through from top to bottom. */
export function checklistItems(boxes: Checkbox[]): Item[] {
  return inSequence(
    boxes.map((box) => {
      const title = box.title || box.rest;
      return {
        key: String(box.line),
        identity: title,
        name: title,
        place: `line ${box.line}`,
        prompt: promptOf(box, box.title),
        status: box.status,
        needs: [],
        follows: [],
      };
    }),
  );
}
