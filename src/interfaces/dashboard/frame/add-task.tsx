import type { ReactNode } from 'react';
import { navigate } from 'wouter/use-browser-location';
import { ask } from '../data/api.ts';
import { Dialog, dialog, Field } from '../parts/dialog.tsx';
import { toast } from '../parts/toasts.tsx';
import { settingsIn, TaskFields, textIn, withLabels } from './task-fields.tsx';

export function askForTask(): void {
  dialog.set(<AddTask />);
}

async function run(form: FormData): Promise<void> {
  const json = {
    prompt: String(form.get('prompt')),
    dir: textIn(form, 'dir'),
    id: textIn(form, 'id'),
    ...settingsIn(form),
  };
  const { task, notes } = await ask('add', json, { clean: withLabels });
  for (const note of notes) toast(note, 'warn');
  navigate(`/tasks/${task.id}`);
}

function AddTask(): ReactNode {
  return (
    <Dialog title="New task" draft="task" action={{ label: 'Add task', run }}>
      <Field label="What should be done?">
        <textarea name="prompt" rows={5} required />
      </Field>
      <TaskFields>
        <Field label="Id" hint="optional">
          <input name="id" className="mono" spellCheck={false} />
        </Field>
      </TaskFields>
    </Dialog>
  );
}
