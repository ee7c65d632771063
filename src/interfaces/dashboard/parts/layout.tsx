import { CircleAlert, type LucideIcon } from 'lucide-react';
import { type ReactNode, useEffect } from 'react';
import { connection } from '../data/connection.ts';
import { Signal, useSignal } from '../data/signal.ts';
import { number } from '../text/words.ts';
import { WithCode } from './labels.tsx';

export const pageTitle = new Signal('');

export function PageHead(props: { title: string; above?: ReactNode; children?: ReactNode }): ReactNode {
  useEffect(() => pageTitle.set(props.title), [props.title]);
  return (
    <header className="page-head">
      <div>
        {props.above}
        <h1>{props.title}</h1>
      </div>
      {props.children}
    </header>
  );
}

export function Section(props: { title: string; count?: number; aside?: ReactNode; children: ReactNode }): ReactNode {
  return (
    <section aria-label={props.title}>
      <header className="section-head">
        <h2>{props.title}</h2>
        {Boolean(props.count) && <span className="count">{number(props.count ?? 0)}</span>}
        <div className="aside">{props.aside}</div>
      </header>
      {props.children}
    </section>
  );
}

export function Empty(props: { icon: LucideIcon; title: string; children?: ReactNode }): ReactNode {
  return (
    <div className="empty">
      <props.icon size={22} />
      <strong>{props.title}</strong>
      {props.children && <p>{props.children}</p>}
    </div>
  );
}

export function Alert({ tone = 'bad', text }: { tone?: string; text: string }): ReactNode {
  return (
    <p role="alert" className={`alert ${tone}`}>
      <CircleAlert size={16} />
      <span>
        <WithCode text={text} />
      </span>
    </p>
  );
}

export function Loading(): ReactNode {
  return <div role="status" aria-label="Loading" className="skeleton" />;
}

/** Shows what was last read, and says so when the latest reading failed. */
export function Loaded<Data>(props: {
  query: { data: Data | undefined; error: Error | null };
  children(data: Data): ReactNode;
}): ReactNode {
  const { data, error } = props.query;
  const isExplained = useSignal(connection) === 'lost' && data !== undefined;
  return (
    <>
      {error && !isExplained && <Alert text={error.message} />}
      {data === undefined ? !error && <Loading /> : props.children(data)}
    </>
  );
}

export function Segments(props: {
  label: string;
  options: Record<string, string>;
  value: string;
  onChange(value: string): void;
}): ReactNode {
  return (
    <fieldset className="segments" aria-label={props.label}>
      {Object.entries(props.options).map(([value, label]) => (
        <button key={value} type="button" aria-pressed={value === props.value} onClick={() => props.onChange(value)}>
          {label}
        </button>
      ))}
    </fieldset>
  );
}

export function Tile(props: { label: string; value: ReactNode; tone?: string; children?: ReactNode }): ReactNode {
  return (
    <div className={`card tile ${props.tone ?? ''}`}>
      <span className="label">{props.label}</span>
      <strong>{props.value}</strong>
      <span className="muted">{props.children}</span>
    </div>
  );
}
