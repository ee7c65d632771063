import { lazy, type ReactNode, Suspense, useState } from 'react';
import { number } from '../text/words.ts';
import { Boundary } from './boundary.tsx';

const CHARACTERS_A_LINE = 200;
/** Longer Markdown is shown as plain text, because parsing time is quadratic in the number of marks. */
const MOST_MARKDOWN = { characters: 50_000, marks: 3_000 };

const Markdown = lazy(() => import('./markdown.tsx'));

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

/** What an agent wrote. */
export function Prose({ text }: { text: string }): ReactNode {
  if (text.length > MOST_MARKDOWN.characters || text.split(/[*_~[>]/).length > MOST_MARKDOWN.marks)
    return <Output text={text} keep="start" lines={40} />;
  return (
    <div className="prose">
      <Boundary instead={<p>{text}</p>}>
        <Suspense fallback={<p>{text}</p>}>
          <Markdown text={text} />
        </Suspense>
      </Boundary>
    </div>
  );
}
