import type { SyntaxNode } from '@lezer/common';
import { childrenOf, type Source, type Statement } from './languages.ts';

/** These comments are orders to a compiler or a runner, or hold what a Go example must print. */
const DIRECTIVE = /^(\/\/(go:| ?\+build| [Oo]utput:)|\/[/*]+ *@(ts-|jest-|vitest-))/;

/** One statement of a test file, or of a group of tests in it. */
export interface Unit {
  kind: Statement['kind'];
  name: string;
  /** The names of the groups around it. */
  groups: string[];
  /** It and the heads of those groups, without layout, comments, and the names of tests and groups. */
  tokens: string[];
  text: string;
}

export function outlineOf(source: Source): Unit[] {
  return unitsIn(source, source.top, [], []);
}

function unitsIn(source: Source, parent: SyntaxNode, groups: string[], heads: string[]): Unit[] {
  return childrenOf(parent).flatMap((node): Unit[] => {
    const statement = source.language.classify(node, source.textOf);
    const { kind } = statement;
    const name = 'name' in statement ? source.textOf(statement.name).replace(/^["'`]|["'`]$/g, '') : '';
    if (statement.kind === 'group') {
      const head = tokensOf(source, node, [statement.name, statement.body]);
      return unitsIn(source, statement.body, [...groups, name], [...heads, ...head]);
    }
    const own = tokensOf(source, node, statement.kind === 'test' ? [statement.name] : []);
    const isPunctuation = own.every((token) => /^[{};:]$/.test(token));
    return isPunctuation ? [] : [{ kind, name, groups, tokens: [...heads, ...own], text: source.textOf(node) }];
  });
}

/** A block's end is a token too, because in Python only the layout shows it. */
function tokensOf(source: Source, node: SyntaxNode, without: SyntaxNode[]): string[] {
  if (without.some(({ from, to }) => from === node.from && to === node.to)) return [];
  const text = source.textOf(node);
  if (node.name.endsWith('Comment')) return DIRECTIVE.test(text) ? [text] : [];
  if (!node.firstChild || node.name.includes('String')) return [text];
  const tokens: string[] = [];
  let end = node.from;
  for (const child of [...childrenOf(node), null]) {
    // The grammars give some punctuation no node.
    const between = source.text.slice(end, child?.from ?? node.to).trim();
    if (between) tokens.push(between);
    if (child) for (const token of tokensOf(source, child, without)) tokens.push(token);
    end = child?.to ?? end;
  }
  return node.name === 'Body' ? [...tokens, '}'] : tokens;
}

/** The names that a file of code defines. What it only imports is left out. */
export function definitionsIn({ top, language, textOf }: Source): Set<string> {
  const names = new Set<string>();
  for (const statement of childrenOf(top).filter((node) => language.classify(node, textOf).kind !== 'import'))
    statement.cursor().iterate(({ node }) => {
      if (!node.firstChild && language.defines(node)) names.add(textOf(node));
    });
  return names;
}
