import { Flag, MessageSquareText, MessagesSquare, SquareTerminal, TriangleAlert, Wrench } from 'lucide-react';
import { memo, type ReactNode, useRef } from 'react';
import type { LogView as Entry, TaskView } from '../../../../contract/views.ts';
import { reviewName } from '../../../../core/ids.ts';
import { useParam } from '../../data/address.ts';
import { useLog } from '../../data/log.ts';
import { Empty, Loaded } from '../../parts/layout.tsx';
import { Output, Prose } from '../../parts/output.tsx';
import { runsOf } from '../../text/attempts.ts';
import { dateAndTime, timeOfDay } from '../../text/words.ts';

const ICONS = {
  note: Flag,
  said: MessageSquareText,
  call: Wrench,
  result: null,
  output: SquareTerminal,
  fault: TriangleAlert,
};
/** Within this distance of the end, the page scrolls along with new entries. */
const FOLLOWING_PX = 160;

/** A program prints in pieces, which read better as one block. */
function joined(entries: Entry[]): Entry[] {
  const steps: Entry[] = [];
  for (const entry of entries) {
    const last = steps.at(-1);
    if (entry.kind === 'output' && last?.kind === 'output' && last.source === entry.source)
      last.text = `${last.text.replace(/\n$/, '')}\n${entry.text}`;
    else steps.push({ ...entry });
  }
  return steps;
}

function Body({ kind, text }: Pick<Entry, 'kind' | 'text'>): ReactNode {
  if (kind === 'said') return <Prose text={text} />;
  if (kind === 'note') return <Output text={text} keep="start" lines={3} plain />;
  if (kind === 'result') return <Output text={text} keep="start" lines={4} />;
  if (kind !== 'call') return <Output text={text} lines={30} />;
  const [tool, ...rest] = text.split(' ');
  return (
    <p>
      <strong>{tool}</strong> <span className="mono as-written">{rest.join(' ')}</span>
    </p>
  );
}

const Step = memo(({ at, kind, text, heading }: Entry & { heading: string | false }): ReactNode => {
  const Icon = ICONS[kind];
  return (
    <li className="step" data-kind={kind}>
      {heading && (
        <h2 className="id">
          {heading} · {dateAndTime(at)}
        </h2>
      )}
      <span className="mark">{Icon && <Icon size={15} />}</span>
      <Body kind={kind} text={text} />
      {kind !== 'result' && <time dateTime={at}>{timeOfDay(at)}</time>}
    </li>
  );
});

/** Keeps the end of a growing log in sight, unless the reader has scrolled away from it. */
function useFollowing(isOn: boolean): (element: HTMLElement | null) => (() => void) | undefined {
  const height = useRef(0);
  return (element) => {
    if (!element || !isOn) return undefined;
    const observer = new ResizeObserver(() => {
      const { scrollHeight } = document.documentElement;
      if (height.current - scrollY - innerHeight < FOLLOWING_PX) scrollTo(0, scrollHeight);
      height.current = scrollHeight;
    });
    observer.observe(element);
    return () => observer.disconnect();
  };
}

export function Conversation({ task }: { task: TaskView }): ReactNode {
  const [attempt, setAttempt] = useParam('attempt');
  const [review, setReview] = useParam('review');
  const [before, setBefore] = useParam('before');
  const isAtWork = task.ended_at === null;
  const [query, page] = useLog({ id: attempt || task.id, review: review === 'true' }, before || undefined, isAtWork);
  const follow = useFollowing(isAtWork && !before);
  const steps = joined(page?.entries ?? []);
  const sources = steps.filter(({ kind }) => kind !== 'note');
  const firsts = new Set(sources.filter(({ source }, index) => source !== sources[index - 1]?.source));
  const choose = (name: string): void => {
    const reviewed = task.reviews.find(({ id }) => reviewName(id) === name);
    setBefore('');
    setAttempt(reviewed?.id ?? name);
    setReview(reviewed ? 'true' : '');
  };
  return (
    <>
      <div className="toolbar">
        <select
          aria-label="Attempt"
          value={review && attempt ? reviewName(attempt) : attempt}
          onChange={({ target }) => choose(target.value)}
        >
          <option value="">All attempts</option>
          {[...new Set(runsOf(task).map(({ name }) => name))].map((name) => (
            <option key={name}>{name}</option>
          ))}
        </select>
        {page?.more && (
          <button type="button" onClick={() => setBefore(String(page.entries[0]?.cursor))}>
            Earlier steps
          </button>
        )}
        {before && (
          <button type="button" onClick={() => setBefore('')}>
            Latest steps
          </button>
        )}
      </div>
      <Loaded query={query}>
        {() =>
          steps.length === 0 ? (
            <Empty
              icon={MessagesSquare}
              title={isAtWork ? 'Nothing has been said yet' : 'The log holds nothing of this'}
            />
          ) : (
            <ol className="card padded steps" ref={follow}>
              {steps.map((step) => (
                <Step key={step.cursor} {...step} heading={firsts.has(step) && step.source} />
              ))}
            </ol>
          )
        }
      </Loaded>
    </>
  );
}
