import { useMutation } from '@tanstack/react-query';
import { type KeyboardEvent, type ReactNode, useEffect, useRef } from 'react';
import { Signal, useSignal } from '../data/signal.ts';
import { drafts, keepInDraft, restoreDraft } from './drafts.ts';
import { Alert } from './layout.tsx';
import { dismissToasts, toast } from './toasts.tsx';

/** The open dialog. It is global, so it stays open if the card that opened it disappears. */
export const dialog = new Signal<ReactNode>(null);

export function Dialogs(): ReactNode {
  return useSignal(dialog);
}

interface Props {
  title: string;
  /** The name under which what is typed is kept until it has been sent. */
  draft?: string;
  /** The button that sends the form. A dialog without one only informs. */
  action?: { label: string; isDanger?: boolean; run(form: FormData): Promise<unknown> };
  children: ReactNode;
}

/** Stays open with its input if the daemon refuses the action. */
export function Dialog({ title, draft, action, children }: Props): ReactNode {
  const element = useRef<HTMLDialogElement>(null);
  // `isPending` changes only with the next render, which is too late for a fast double click.
  const isSending = useRef(false);
  useEffect(() => {
    const form = element.current?.querySelector('form');
    if (draft && form) restoreDraft(draft, form);
    dismissToasts();
    element.current?.showModal();
  }, [draft]);
  const close = (): void => element.current?.close();
  const { mutate, isPending, error } = useMutation({
    async mutationFn(form: FormData) {
      const sent = draft && drafts.get(draft);
      await action?.run(form);
      close();
      if (!draft || drafts.get(draft) !== sent) return;
      drafts.delete(draft);
      // During a hang the user may have closed the dialog and opened it again, with the text that has now been sent.
      document.querySelector<HTMLDialogElement>(`dialog[data-draft="${CSS.escape(draft)}"]`)?.close();
    },
    onError({ message }) {
      isSending.current = false;
      if (!element.current?.open) toast(message, 'bad');
    },
  });
  const sendOnCommandEnter = ({ key, metaKey, ctrlKey, currentTarget }: KeyboardEvent<HTMLFormElement>): void => {
    if (key === 'Enter' && (metaKey || ctrlKey)) currentTarget.requestSubmit();
  };
  return (
    <dialog ref={element} aria-label={title} data-draft={draft} onClose={() => dialog.set(null)}>
      <form
        onKeyDown={sendOnCommandEnter}
        onInput={({ target }) => draft && keepInDraft(draft, target as HTMLInputElement)}
        onSubmit={(event) => {
          event.preventDefault();
          if (isSending.current) return;
          isSending.current = true;
          mutate(new FormData(event.currentTarget));
        }}
      >
        <h2>{title}</h2>
        {children}
        {error && <Alert text={error.message} />}
        <footer>
          <button type="button" onClick={close}>
            Close
          </button>
          {action && (
            <button type="submit" className={action.isDanger ? 'danger' : 'primary'} aria-busy={isPending}>
              {isPending ? 'Working…' : action.label}
            </button>
          )}
        </footer>
      </form>
    </dialog>
  );
}

export function Field({ label, hint, children }: { label: string; hint?: string; children: ReactNode }): ReactNode {
  return (
    // biome-ignore lint/a11y/noLabelWithoutControl: the control is its child.
    <label className="field">
      <span>
        {label} {hint && <small>{hint}</small>}
      </span>
      {children}
    </label>
  );
}
