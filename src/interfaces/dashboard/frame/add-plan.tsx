import { useMutation } from '@tanstack/react-query';
import type { ReactNode } from 'react';
import type { Output } from '../../../contract/operations.ts';
import { listed, plural } from '../../../core/text/format.ts';
import { ask } from '../data/api.ts';
import { Dialog, dialog, Field } from '../parts/dialog.tsx';
import { Alert } from '../parts/layout.tsx';
import { Output as Text } from '../parts/output.tsx';
import { toast } from '../parts/toasts.tsx';
import { settingsIn, TaskFields, Tick, textIn, withLabels } from './task-fields.tsx';

export function askForPlan(): void {
  dialog.set(<AddPlan />);
}

function send(form: FormData, dry_run: boolean): Promise<Output<'addPlan'>> {
  const plan = { file: textIn(form, 'file') ?? '', tag: textIn(form, 'tag'), parallel: form.has('parallel') };
  return ask('addPlan', { plan, entry: settingsIn(form), dir: textIn(form, 'dir'), dry_run }, { clean: withLabels });
}

async function run(form: FormData): Promise<void> {
  const { tasks, notes } = await send(form, false);
  for (const note of notes) toast(note, 'warn');
  if (tasks.length > 0) toast(`The plan has ${plural(tasks.length, 'task')} in heeler.`);
}

function Preview({ would_add = [], notes }: Output<'addPlan'>): ReactNode {
  const lines = would_add.map(
    ({ id, title, after }) => `${id}  ${title}${after.length > 0 ? `\n  after ${listed(after, 2)}` : ''}`,
  );
  return (
    <Text text={[`${plural(lines.length, 'task')} would be added.`, ...notes, ...lines].join('\n')} keep="start" />
  );
}

function AddPlan(): ReactNode {
  const preview = useMutation({ mutationFn: (form: FormData) => send(form, true) });
  return (
    <Dialog title="Add a plan" draft="plan" action={{ label: 'Add its tasks', run }}>
      <Field label="File" hint="a path from the directory, such as TODO.md or prd.json">
        <input name="file" className="mono" required spellCheck={false} />
      </Field>
      <TaskFields>
        <Field label="Tag" hint="optional; of Task Master">
          <input name="tag" className="mono" spellCheck={false} />
        </Field>
        <Tick name="parallel">Its items may run in any order</Tick>
      </TaskFields>
      <p>
        <button
          type="button"
          onClick={({ currentTarget: { form } }) => form?.reportValidity() && preview.mutate(new FormData(form))}
        >
          Preview
        </button>
      </p>
      {preview.error && <Alert text={preview.error.message} />}
      {preview.data && <Preview {...preview.data} />}
    </Dialog>
  );
}
