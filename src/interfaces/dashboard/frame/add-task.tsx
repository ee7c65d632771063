import { useQuery } from '@tanstack/react-query';
import { type ReactNode, useState } from 'react';
import { navigate } from 'wouter/use-browser-location';
import { ask } from '../data/api.ts';
import { queries } from '../data/queries.ts';
import { Dialog, dialog, Field } from '../parts/dialog.tsx';
import { toast } from '../parts/toasts.tsx';
import { legible } from '../text/legible.ts';

/** Kept outside the dialog, so that pressing Escape does not lose the prompt. */
let draft = '';

const FIELDS: Record<string, string> = {
  '--check': 'Its own checks',
  '--merge': 'Merge when it passes',
  '--read-only': 'Read-only',
  '--after': 'After',
  '--agent': 'Agent',
  '--team': 'Team',
  '--host': 'Host',
  '--id': 'Id',
};

/** Replaces CLI flags in the daemon's message with this form's labels, except inside quotes or backticks. */
function withFields(message: string): string {
  return message.replace(/`[^`]*`|"[^"]*"|(?<!\S)--[a-z-]+/g, (word) => (FIELDS[word] ? `“${FIELDS[word]}”` : word));
}

export function askForTask(): void {
  dialog.set(<AddTask />);
}

function AddTask(): ReactNode {
  const { data: status } = useQuery(queries.status());
  const { data: session } = useQuery(queries.session());
  // The idempotency key: resubmitting after a lost response does not add the task twice.
  const [key] = useState(() => crypto.randomUUID());

  const run = async (form: FormData): Promise<void> => {
    const text = (name: string): string | undefined => String(form.get(name) ?? '').trim() || undefined;
    const list = (name: string, between: RegExp): string[] | undefined => text(name)?.split(between).filter(Boolean);
    const json = {
      prompt: String(form.get('prompt')),
      dir: text('dir'),
      id: text('id'),
      agent: text('agent'),
      team: text('team'),
      host: text('host'),
      check: list('check', /\s*\n\s*/),
      after: list('after', /[\s,]+/),
      merge: form.has('merge'),
      read_only: form.has('read_only'),
      changes_tests: form.has('changes_tests'),
    };
    const { task, notes } = await ask('add', json, {
      headers: { 'idempotency-key': key },
      clean: (text) => withFields(legible(text)),
    });
    draft = '';
    for (const note of notes) toast(note, 'warn');
    navigate(`/tasks/${task.id}`);
  };

  const choice = (name: string, usual: string, options: { name: string }[] = []): ReactNode => (
    <select name={name}>
      <option value="">{usual}</option>
      {options.map((option) => (
        <option key={option.name}>{option.name}</option>
      ))}
    </select>
  );
  const keepDraft = (prompt: string): void => {
    draft = prompt;
  };

  return (
    <Dialog title="New task" action={{ label: 'Add task', run }}>
      <Field label="What should be done?">
        <textarea
          name="prompt"
          rows={5}
          required
          defaultValue={draft}
          onChange={({ target }) => keepDraft(target.value)}
        />
      </Field>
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
        <Field label="Id" hint="optional">
          <input name="id" className="mono" spellCheck={false} />
        </Field>
        <Field label="After" hint="ids of tasks to follow">
          <input name="after" className="mono" spellCheck={false} />
        </Field>
        <label className="tick">
          <input type="checkbox" name="merge" /> Merge when it passes
        </label>
        <label className="tick">
          <input type="checkbox" name="read_only" /> Read-only: I want an answer
        </label>
        <label className="tick">
          <input type="checkbox" name="changes_tests" /> It changes what tests expect
        </label>
      </div>
    </Dialog>
  );
}
