import { createElement, Fragment, memo, type ReactNode } from 'react';
import { type Node, parseMarkdown } from '../text/markdown.ts';

/** An agent's headings do not enter the page's outline. */
function draw(node: Node): ReactNode {
  if (typeof node === 'string') return node;
  const { tag, href, value } = node;
  const inside = drawAll(node.children);
  if (/^h\d$/.test(tag)) return <p className="heading">{inside}</p>;
  if (tag === 'a')
    return (
      <a href={href} title={href} target="_blank" rel="noreferrer">
        {inside}
      </a>
    );
  if (tag !== 'table') return createElement(tag, { value }, inside);
  return (
    // biome-ignore lint/a11y/noNoninteractiveTabindex: what scrolls must be reachable by keyboard.
    <div className="scrolls" tabIndex={0}>
      <table>{inside}</table>
    </div>
  );
}

function drawAll(nodes: Node[]): ReactNode {
  return [...nodes.entries()].map(([place, node]) => <Fragment key={place}>{draw(node)}</Fragment>);
}

function Markdown({ text, isReport }: { text: string; isReport?: boolean }): ReactNode {
  return drawAll(parseMarkdown(text, isReport));
}

export default memo(Markdown);
