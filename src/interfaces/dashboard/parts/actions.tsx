import { useMutation } from '@tanstack/react-query';
import {
  Check,
  GitMerge,
  ListChecks,
  type LucideIcon,
  MessageSquare,
  Pause,
  Play,
  RotateCw,
  ThumbsUp,
  Undo2,
  X,
} from 'lucide-react';
import type { MouseEvent, ReactNode } from 'react';
import type { Choice, NoticeView, TaskView as Task } from '../../../contract/views.ts';
import { ask } from '../data/api.ts';
import { deliveryResult, messageResult, type Result, stateResult } from '../text/results.ts';
import { Dialog, dialog, Field } from './dialog.tsx';
import { toast } from './toasts.tsx';

interface Action {
  label: string;
  icon: LucideIcon;
  /** The dialog's title and its button. */
  verb: string;
  /** The button's label, if it differs from the default. */
  send?: string;
  explain(task: Task): string;
  note?: { label: string; isRequired: boolean };
  run(task: Task, note: string): Promise<Result>;
}

/** Names the task as the dialog shows it, so that the daemon refuses the action if the task has moved on. */
function asSeen({ id, revision }: Task): Pick<Task, 'id' | 'revision'> {
  return { id, revision };
}

const ACTIONS: Record<Choice, Action> = {
  retry: {
    label: 'Retry',
    icon: RotateCw,
    verb: 'Retry',
    explain: () => 'Its agent goes on from the work so far, with fresh counts and the current settings.',
    note: { label: 'Note for the agent', isRequired: false },
    run: async (task, note) =>
      stateResult(await ask('retry', { ...asSeen(task), note: note.trim() ? note : undefined })),
  },
  accept: {
    label: 'Accept',
    icon: ThumbsUp,
    verb: 'Accept',
    explain: () => 'Its work is taken as it is, whatever the checks found. If it was to be merged, it goes on to that.',
    run: async (task) => deliveryResult(await ask('accept', asSeen(task)), task),
  },
  merge: {
    label: 'Merge',
    icon: GitMerge,
    verb: 'Merge',
    explain: ({ target, ended_at }) =>
      `${ended_at ? 'Its work' : 'Once it is done, its work'} goes through the merge queue, which checks it on the tip of ${target} first.`,
    run: async (task) => deliveryResult(await ask('merge', asSeen(task)), task),
  },
  check: {
    label: 'Check again',
    icon: ListChecks,
    verb: 'Check',
    explain: () => 'The gate judges the work again, with any edits made by hand. No agent is started.',
    run: async (task) => deliveryResult(await ask('check', asSeen(task)), task),
  },
  revert: {
    label: 'Revert',
    icon: Undo2,
    verb: 'Revert',
    explain: ({ target }) => `A new task takes its change off ${target}, through the merge queue.`,
    run: async (task) => stateResult(await ask('revert', asSeen(task))),
  },
  tell: {
    label: 'Message',
    icon: MessageSquare,
    verb: 'Send to',
    send: 'Send',
    explain: () => 'A running agent that listens gets it after its next tool call. Otherwise the next attempt does.',
    note: { label: 'Message', isRequired: true },
    run: async (task, text) => messageResult(await ask('tell', { ...asSeen(task), text })),
  },
  cancel: {
    label: 'Cancel',
    icon: X,
    verb: 'Cancel',
    explain: () => 'It stops, and its work is kept. Tasks that wait for it escalate.',
    run: async (task) => stateResult(await ask('cancel', asSeen(task))),
  },
};

/** Replaces Retry for a task that asked a question. The note is required, or the agent would ask again. */
const ANSWER: Action = {
  ...ACTIONS.retry,
  label: 'Answer',
  verb: 'Answer',
  send: 'Send the answer',
  explain: ({ detail }) => detail ?? '',
  note: { label: 'Your answer', isRequired: true },
};

function actionOf({ state, reason }: Task, choice: Choice): Action {
  return choice === 'retry' && state === 'escalated' && reason === 'blocked' ? ANSWER : ACTIONS[choice];
}

function ActionDialog({ task, choice }: { task: Task; choice: Choice }): ReactNode {
  const { verb, send = `${verb} task`, explain, note, run } = actionOf(task, choice);
  const act = async (form: FormData): Promise<void> => {
    const { text, tone } = await run(task, String(form.get('note') ?? ''));
    toast(text, tone);
  };
  return (
    <Dialog
      title={`${verb} ${task.id}`}
      draft={note && `note for ${task.id}`}
      action={{ label: send, isDanger: choice === 'cancel', run: act }}
    >
      <p className="muted lines">{explain(task)}</p>
      {note && (
        <Field label={note.label} hint={note.isRequired ? undefined : 'optional'}>
          <textarea name="note" rows={4} required={note.isRequired} />
        </Field>
      )}
    </Dialog>
  );
}

export function TaskActions({ task, choices, lead }: { task: Task; choices: Choice[]; lead?: Choice }): ReactNode {
  return choices.map((choice) => {
    const { label, icon: Icon } = actionOf(task, choice);
    return (
      <button
        key={choice}
        type="button"
        className={choice === lead ? 'primary' : undefined}
        data-key={choice === 'retry' ? 'r' : undefined}
        onClick={() => dialog.set(<ActionDialog task={task} choice={choice} />)}
      >
        <Icon size={14} /> {label}
      </button>
    );
  });
}

/** A button that acts at once, without a confirmation dialog. */
export function QuickAction(props: {
  icon: LucideIcon;
  hotkey?: string;
  run(): Promise<unknown>;
  children: ReactNode;
}): ReactNode {
  const { mutate, isPending } = useMutation({ mutationFn: props.run, onError: ({ message }) => toast(message, 'bad') });
  // Ignore the second click of a double click, which may land on a button that has just moved here.
  const onClick = ({ detail }: MouseEvent): void => {
    if (detail < 2 && !isPending) mutate();
  };
  return (
    <button type="button" data-key={props.hotkey} aria-busy={isPending} onClick={onClick}>
      <props.icon size={14} /> {props.children}
    </button>
  );
}

/** Acknowledges only the displayed notices, so that one that has just arrived is not acknowledged unread. */
export function Acknowledge({ notices, label }: { notices: NoticeView[]; label?: string }): ReactNode {
  const run = (): Promise<unknown> => ask('ack', { ids: notices.map(({ id }) => id) });
  return (
    <QuickAction icon={Check} hotkey={label ? undefined : 'a'} run={run}>
      {label ?? 'Acknowledge'}
    </QuickAction>
  );
}

export function PauseButton({ agent, isPaused }: { agent?: string; isPaused: boolean }): ReactNode {
  const run = (): Promise<unknown> => ask(isPaused ? 'resume' : 'pause', { agent });
  return (
    <QuickAction icon={isPaused ? Play : Pause} run={run}>
      {isPaused ? 'Resume' : 'Pause'}
      {agent ? <span className="unseen"> {agent}</span> : ' all'}
    </QuickAction>
  );
}
