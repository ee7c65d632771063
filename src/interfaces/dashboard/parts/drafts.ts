import { Stored } from '../data/stored.ts';

type Control = HTMLInputElement | HTMLTextAreaElement | HTMLSelectElement;

/** What has been typed into each form and not sent yet. */
export const drafts = new Stored<Record<string, string | boolean>>('drafts');

function isBox(control: Control): control is HTMLInputElement {
  return control.type === 'checkbox';
}

export function keepInDraft(draft: string, control: Control): void {
  if (!control.name) return;
  drafts.set(draft, { ...drafts.get(draft), [control.name]: isBox(control) ? control.checked : control.value });
}

export function restoreDraft(draft: string, form: HTMLFormElement): void {
  for (const [name, value] of Object.entries(drafts.get(draft) ?? {})) {
    const control = form.elements.namedItem(name) as Control | null;
    if (control && isBox(control)) control.checked = Boolean(value);
    else if (control) control.value = String(value);
  }
}
