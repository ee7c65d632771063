import { useMutation } from '@tanstack/react-query';
import { type KeyboardEvent, type ReactNode, useEffect, useRef } from 'react';
import { Signal, useSignal } from '../data/signal.ts';
import { Alert } from './layout.tsx';
import { toast } from './toasts.tsx';

/** The open dialog. It is global, so it stays open if the card that opened it disappears. */
export const dialog = new Signal<ReactNode>(null);

export function Dialogs(): ReactNode {
  return useSignal(dialog);
}

interface Props {
  title: string;
  /** The button that sends the form. A dialog without one only informs. */
  action?: { label: string; isDanger?: boolean; run(form: FormData): Promise<unknown> };
  children: ReactNode;
}

/** Stays open with its input if the daemon refuses the action. */
export function Dialog({ title, action, children }: Props): ReactNode {
  const element = useRef<HTMLDialogElement>(null);
  useEffect(() => element.current?.showModal(), []);
  const close = (): void => element.current?.close();
  const { mutate, isPending, error } = useMutation({
    mutationFn: async (form: FormData) => action?.run(form),
    onSuccess: close,
    onError: ({ message }) => element.current?.open || toast(message, 'bad'),
  });
  const sendOnCommandEnter = ({ key, metaKey, ctrlKey, currentTarget }: KeyboardEvent<HTMLFormElement>): void => {
    if (key === 'Enter' && (metaKey || ctrlKey)) currentTarget.requestSubmit();
  };
  return (
    <dialog ref={element} aria-label={title} onClose={() => dialog.set(null)}>
      <form
        onKeyDown={sendOnCommandEnter}
        onSubmit={(event) => {
          event.preventDefault();
          if (!isPending) mutate(new FormData(event.currentTarget));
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
