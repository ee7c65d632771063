import { type Item, inSequence } from './item.ts';
import { type Checkbox, itemOf } from './markdown.ts';

/** A Markdown checklist is worked through from top to bottom. */
export function checklistItems(boxes: Checkbox[]): Item[] {
  return inSequence(
    boxes.map((box) => {
      const title = box.title || box.rest;
      return {
        key: String(box.line),
        identity: title,
        name: title,
        ...itemOf(box, box.title),
        status: box.status,
        needs: [],
        follows: [],
      };
    }),
  );
}
