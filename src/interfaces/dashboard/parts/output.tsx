import { type ReactNode, Suspense, useState } from 'react';
import { number } from '../text/words.ts';
import { Boundary } from './boundary.tsx';
import { lazyPart } from './lazy.ts';

const CHARACTERS_A_LINE = 200;
/** Longer Markdown is shown as plain text, because drawing it would freeze the page. */
const LONGEST_MARKDOWN = 200_000;

const Markdown = lazyPart(() => import('./markdown.tsx'));

interface Props {
  text: string;
  lines?: number;
  keep?: 'start' | 'end';
  /** What to show at first, instead of the start or the end. */
  preview?: string;
  /** Use the normal font instead of the terminal style. */
  plain?: boolean;
}

/** A program's output. Of a long one it shows the start or the end, until the rest is asked for. */
export function Output({ text, lines = 12, keep = 'end', preview, plain }: Props): ReactNode {
  const [isOpen, setOpen] = useState(false);
  const whole = text.trimEnd();
  const room = lines * CHARACTERS_A_LINE;
  const edge =
    keep === 'end'
      ? whole.slice(-room).split('\n').slice(-lines).join('\n')
      : whole.slice(0, room).split('\n').slice(0, lines).join('\n');
  const part = preview && edge !== whole ? preview : edge;
  const toggle = part !== whole && (
    <button type="button" className="link" aria-expanded={isOpen} onClick={() => setOpen(!isOpen)}>
      {isOpen ? 'Show less' : `Show all ${number(whole.length)} characters`}
    </button>
  );
  // The button goes where the text was cut, so that it is clear that a part is missing.
  return (
    <div className={plain ? 'output plain' : 'output'}>
      {keep === 'end' && toggle}
      <pre>{isOpen ? whole : part}</pre>
      {keep === 'start' && toggle}
    </div>
  );
}

/** What an agent wrote, or heeler's report. */
export function Prose({ text, isReport }: { text: string; isReport?: boolean }): ReactNode {
  if (text.length > LONGEST_MARKDOWN) return <Output text={text} keep="start" lines={40} />;
  return (
    <div className="prose">
      <Boundary instead={<p>{text}</p>}>
        <Suspense fallback={<p>{text}</p>}>
          <Markdown text={text} isReport={isReport} />
        </Suspense>
      </Boundary>
    </div>
  );
}
