import type { SyntaxNode } from '@lezer/common';
import { childrenOf, type Source } from './languages.ts';

const SIGNS = { '.rs': /#\[(cfg\(.*\btest\b|(\w+::)*test\b)|^\s*\/\/[/!].*```/m, '.py': /^\s*>>> /m };
const ONLY_IN_TESTS = /^#\[(cfg\((all\()?test\b|(\w+::)*test\b)/;

/** Tests that stand in a file of code: Rust's test items, and the examples in Rust's and Python's documentation. */
export interface InlineTests {
  /** The same for both versions of a file. */
  key: string;
  from: number;
  to: number;
  text: string;
  isExample: boolean;
  isAtTop: boolean;
}

export function mayHoldInlineTests(path: string, text: string): boolean {
  return Object.entries(SIGNS).some(([ending, sign]) => path.endsWith(ending) && sign.test(text));
}

export function inlineTestsIn(source: Source, parent = source.top, scope = ''): InlineTests[] {
  const { text, textOf } = source;
  const found: InlineTests[] = [];
  const add = (key: string, from: number, to: number, isExample: boolean): unknown =>
    found.push({ key: scope + key, from, to, text: text.slice(from, to), isExample, isAtTop: scope === '' });
  let comments: SyntaxNode[] = [];
  for (const node of childrenOf(parent)) {
    if (node.name === 'LineComment') {
      comments.push(node);
      continue;
    }
    const item = /^(AttributeItem|DecoratedStatement)$/.test(node.name) ? (node.lastChild ?? node) : node;
    const head = /^[^({;:=\n]*/.exec(textOf(item))?.[0].trim() ?? '';
    const [from = 0, to = 0] = [comments[0]?.from, comments.at(-1)?.to];
    if (text.slice(from, to).includes('```')) add(`the example of ${head}`, from, to, true);
    comments = [];

    const body = item.getChild('DeclarationList') ?? item.getChild('Body');
    const isDocstring = node.name === 'ExpressionStatement' && node.firstChild?.name === 'String';
    if (node.getChildren('Attribute').some((each) => ONLY_IN_TESTS.test(textOf(each))))
      add(head, node.from, node.to, false);
    else if (isDocstring && textOf(node).includes('>>> ')) add('its example', node.from, node.to, true);
    else if (body) found.push(...inlineTestsIn(source, body, `${scope}${head}: `));
  }
  return found;
}

/** A file's text with other tests in place of its own. An example that has no counterpart stays, since it is documentation too. */
export function withInlineTests(text: string, own: InlineTests[], others: InlineTests[]): string {
  const unused = [...others];
  const pieces: string[] = [];
  let end = 0;
  for (const { key, from, to, isExample } of own) {
    const index = unused.findIndex((other) => other.key === key);
    const [other] = index === -1 ? [] : unused.splice(index, 1);
    pieces.push(text.slice(end, from), other?.text ?? (isExample ? text.slice(from, to) : ''));
    end = to;
  }
  const added = unused.filter(({ isAtTop, isExample }) => isAtTop && !isExample).map((other) => `\n${other.text}\n`);
  return [...pieces, text.slice(end), ...added].join('');
}
