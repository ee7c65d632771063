import markdownIt, { type Token } from 'markdown-it';
import { BadInput } from '../../core/errors.ts';
import { clip } from '../../core/text/format.ts';
import { type Item, paragraphs, section } from './item.ts';

/** A list item with a box, and all that is indented under it. */
export interface Checkbox {
  line: number;
  status: Item['status'];
  /** Its first line, without the box. */
  title: string;
  rest: string;
  /** The headings and plain list items that it stands under, outermost first. */
  path: string[];
  /** The paragraphs under those headings. */
  background: string;
}

interface Heading {
  depth: number;
  text: string;
  intro: string;
}

const BOX = /^\[(.?)\](?:\s+|$)/u;
const OPEN_BOX = /^[ \t]*(?:[-*+]|\d+[.)]) +\[ \]/m;
/** Markdown takes such a line for plain text, so the item would be lost. */
const BOX_WITHOUT_SPACE = /^\s*(?:[-*+]\[ ?\]|[-*+]\s+\[ \][^\s(])/;
const STATUSES: Record<string, Item['status']> = {
  '': 'open',
  '/': 'open',
  '~': 'open',
  x: 'finished',
  '✓': 'finished',
  '✔': 'finished',
  '-': 'finished',
};
const INTRO_CHARACTERS = 1_000;

// Only blocks are parsed. With `html`, a list inside a comment is no list.
const parser = markdownIt({ html: true });
parser.core.ruler.enableOnly(['normalize', 'block']);

export function checkboxesIn(content: string, file: string): Checkbox[] {
  // A list that was copied from a web page has no-break spaces, which Markdown does not take for spaces.
  const text = content.replaceAll('\u00a0', ' ');
  const [tokens, lines] = [parser.parse(text, {}), text.split(/\r\n?|\n/)];
  const boxes: Checkbox[] = [];
  const bullets: string[] = [];
  let headings: Heading[] = [];
  let endOfBox = 0;
  for (const [index, token] of tokens.entries()) {
    const [start = 0, end = 0] = token.map ?? [];
    if (token.type === 'inline') refuseBrokenBox(lines, start, end, file);
    if (start < endOfBox) continue;
    const words = contentAfter(tokens, index);
    const last = headings.at(-1);
    if (token.type === 'heading_open') {
      const depth = Number(token.tag.slice(1));
      headings = [...headings.filter((heading) => heading.depth < depth), { depth, text: words, intro: '' }];
    } else if (token.type === 'paragraph_open' && token.level === 0 && last) {
      last.intro = clip(paragraphs(last.intro, words), INTRO_CHARACTERS);
    } else if (token.type === 'list_item_open') {
      // Each list inside another is two levels deeper.
      bullets.length = Math.floor(token.level / 2);
      const [box, mark] = BOX.exec(words) ?? [];
      if (box === undefined || mark === undefined || /\d/.test(mark)) {
        bullets.push(words);
        continue;
      }
      endOfBox = end;
      const [title = ''] = words.slice(box.length).split('\n', 1);
      boxes.push({
        line: start + 1,
        status: STATUSES[mark.trim().toLowerCase()] ?? 'held',
        title: title.trim(),
        rest: dedented(lines.slice(start + 1, end)),
        path: [...headings.map((heading) => heading.text), ...bullets].filter(Boolean),
        background: paragraphs(...headings.map(({ intro }) => intro)),
      });
    }
  }
  return boxes.filter(({ title, rest }) => title || rest);
}

/** The text of the heading, paragraph or list item that starts at this token. */
function contentAfter(tokens: Token[], index: number): string {
  const next = tokens[index + 1];
  const inline = next?.type === 'paragraph_open' || next?.type === 'heading_open' ? tokens[index + 2] : next;
  return inline?.type === 'inline' ? inline.content : '';
}

function refuseBrokenBox(lines: string[], start: number, end: number, file: string): void {
  const found = lines.slice(start, end).findIndex((line) => BOX_WITHOUT_SPACE.test(line));
  if (found >= 0)
    throw new BadInput(
      `${file}, line ${start + found + 1}: an item needs a space on each side of its box: - [ ] Do this`,
    );
}

function dedented(lines: string[]): string {
  const indent = lines.reduce((least, line) => (line.trim() ? Math.min(least, line.search(/\S/)) : least), Infinity);
  return lines
    .map((line) => line.slice(indent).trimEnd())
    .join('\n')
    .trim();
}

/** What a checklist and spec-kit's tasks have in common. */
export function itemOf(box: Checkbox, title: string): Pick<Item, 'details' | 'hasOpenParts' | 'place' | 'prompt'> {
  return {
    // Ticking a part changes no detail.
    details: [...box.path, box.rest.replace(/\[.?\]/g, '')].join('\n'),
    hasOpenParts: OPEN_BOX.test(box.rest),
    place: `line ${box.line}`,
    prompt: promptOf(box, title),
  };
}

function promptOf({ rest, path, background }: Checkbox, title: string): string {
  return paragraphs(
    `${title}\n${rest}`,
    section('It stands in the plan under', path.map((part) => clip(part, 200)).join(' > ')),
    section('The plan says there', background),
  );
}
