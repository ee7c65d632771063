import { useQuery } from '@tanstack/react-query';
import type { ReactNode } from 'react';
import type { NewTask } from '../../../contract/new-task.ts';
import { queries } from '../data/queries.ts';
import { Field } from '../parts/dialog.tsx';
import { legible } from '../text/legible.ts';

// What the forms for a task and for a plan have in common.

const LABELS: Record<string, string> = {
  '--check': 'Its own checks',
  '--merge': 'Merge when it passes',
  '--read-only': 'Read-only',
  '--after': 'After',
  '--agent': 'Agent',
  '--team': 'Team',
  '--host': 'Host',
  '--id': 'Id',
  '--tag': 'Tag',
};

/** Replaces CLI flags in the daemon's message with the form's labels, except inside quotes or backticks. */
export function withLabels(message: string): string {
  return legible(message).replace(/`[^`]*`|"[^"]*"|(?<!\S)--[a-z-]+/g, (word) =>
    LABELS[word] ? `“${LABELS[word]}”` : word,
  );
}

export function textIn(form: FormData, name: string): string | undefined {
  return String(form.get(name) ?? '').trim() || undefined;
}

export function settingsIn(form: FormData): Omit<NewTask, 'prompt'> {
  const list = (name: string, between: RegExp): string[] | undefined =>
    textIn(form, name)?.split(between).filter(Boolean);
  return {
    agent: textIn(form, 'agent'),
    team: textIn(form, 'team'),
    host: textIn(form, 'host'),
    check: list('check', /\s*\n\s*/),
    after: list('after', /[\s,]+/),
    merge: form.has('merge'),
    read_only: form.has('read_only'),
    changes_tests: form.has('changes_tests'),
  };
}

export function Tick({ name, children }: { name: string; children: ReactNode }): ReactNode {
  return (
    <label className="tick">
      <input type="checkbox" name={name} /> {children}
    </label>
  );
}

/** `children` are the form's own fields, which go among the small ones. */
export function TaskFields({ children }: { children: ReactNode }): ReactNode {
  const { data: status } = useQuery(queries.status());
  const { data: session } = useQuery(queries.session());
  const choice = (name: string, usual: string, options: { name: string }[] = []): ReactNode => (
    <select name={name}>
      <option value="">{usual}</option>
      {options.map((option) => (
        <option key={option.name}>{option.name}</option>
      ))}
    </select>
  );
  return (
    <>
      <Field label="Directory">
        <input name="dir" className="mono" defaultValue={session?.dir} spellCheck={false} />
      </Field>
      <Field label="Its own checks" hint="optional; one command a line, besides the repository's">
        <textarea name="check" rows={2} className="mono" spellCheck={false} />
      </Field>
      {Boolean(status?.hosts.length) && <Field label="Host">{choice('host', 'Any', status?.hosts)}</Field>}
      <div className="pair">
        <Field label="Agent">{choice('agent', 'The default', status?.agents)}</Field>
        <Field label="Team">{choice('team', 'None', status?.teams)}</Field>
        <Field label="After" hint="ids of tasks to follow">
          <input name="after" className="mono" spellCheck={false} />
        </Field>
        {children}
        <Tick name="merge">Merge when it passes</Tick>
        <Tick name="read_only">Read-only: I want an answer</Tick>
        <Tick name="changes_tests">It changes what tests expect</Tick>
      </div>
    </>
  );
}
