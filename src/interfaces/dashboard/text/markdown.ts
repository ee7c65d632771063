import markdownIt, { type Token } from 'markdown-it';

/** Text, or an HTML element with what is in it. */
export type Node = string | Element;
export interface Element {
  tag: string;
  /** A link's address, or the number of a list item. */
  href?: string;
  value?: number;
  children: Node[];
}

// Agents write names, numbers and paths without escaping them. So the rules that would drop or replace characters are
// off, and whatever else is not clearly meant as Markdown is shown as it was written.
const parser = markdownIt({ linkify: true }).disable(['entity', 'reference', 'strikethrough', 'lheading', 'text_join']);
parser.linkify.set({ fuzzyLink: false, fuzzyEmail: false });
parser.validateLink = (url) => /^https?:\/\//i.test(url);
parser.normalizeLinkText = (url) => url;

interface Source {
  lines: string[];
  /** heeler escapes the text that it puts in a report. An agent's backslash is part of a path or a pattern. */
  isEscaped: boolean;
}

export function parseMarkdown(text: string, isReport = false): Node[] {
  return nodesOf(parser.parse(text, {}).reverse(), { lines: text.split('\n'), isEscaped: isReport });
}

/** Takes tokens from the end of the list, up to the one that closes the current element. */
function nodesOf(tokens: Token[], source: Source): Node[] {
  const nodes: Node[] = [];
  for (let token = tokens.pop(); token && token.nesting >= 0; token = tokens.pop()) {
    // A report quotes the agent's own words.
    const inner = token.tag === 'blockquote' ? { ...source, isEscaped: false } : source;
    const made = token.nesting > 0 ? element(token, nodesOf(tokens, inner), nodes.at(-1), source) : leaf(token, source);
    for (const node of made) if (node !== '') nodes.push(node);
  }
  return nodes;
}

function leaf(token: Token, source: Source): Node[] {
  const { type, content, markup, children } = token;
  if (type === 'inline') return nodesOf((children ?? []).toReversed(), source);
  if (type === 'text_special') return [source.isEscaped ? content : markup];
  if (type === 'softbreak' || type === 'hardbreak') return ['\n'];
  if (type === 'image') return [`![${content}](${token.attrGet('src')})`];
  if (type === 'code_inline') return [{ tag: 'code', children: [content] }];
  if (type === 'hr') return [{ tag: 'p', children: [markup] }];
  if (type !== 'fence' && type !== 'code_block') return [content];
  // One word after a fence is its language. More is text.
  return [preformatted(/\s/.test(token.info.trim()) ? `${token.info}\n${content}` : content)];
}

function element(token: Token, children: Node[], before: Node | undefined, source: Source): Node[] {
  const { tag, markup, info } = token;
  if (token.hidden) return children;
  if ((tag === 'em' || tag === 'strong') && !isEmphasis(markup, children, before)) return [markup, ...children, markup];
  if (tag === 'a') return [{ tag, href: String(token.attrGet('href')), children }];
  if (tag === 'li') return [{ tag, value: info ? Number(info) : undefined, children }];
  if (tag !== 'table') return [{ tag, children }];
  const lines = source.lines.slice(...(token.map ?? []));
  return [
    lines.some((line) => cellsIn(line) > cellsIn(lines[0] ?? '')) ? preformatted(lines.join('\n')) : { tag, children },
  ];
}

/** Not `__init__`, `2*3*4` or a glob. */
function isEmphasis(markup: string, [first]: Node[], before: Node | undefined): boolean {
  const startsWord = typeof before !== 'string' || /[\s("“]$/.test(before);
  return markup.startsWith('*') && startsWord && !(typeof first === 'string' && /^[/.*]/.test(first));
}

/** A table drops the cells that a row has beyond those of its head. */
function cellsIn(line: string): number {
  return line.replace(/^[\s>]*\|?|\|?\s*$/g, '').split(/(?<!\\)\|/).length;
}

function preformatted(text: string): Element {
  return { tag: 'pre', children: [text.replace(/\n$/, '')] };
}
