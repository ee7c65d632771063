import type { TaskView } from '../../../contract/views.ts';

/** What to tell the user after an action. */
export interface Result {
  text: string;
  tone: 'good' | 'warn';
}

export function stateResult({ id, state, detail, landing, target }: TaskView): Result {
  if (state === 'done' && landing === 'merged') return { text: `${id} is merged into ${target}.`, tone: 'good' };
  if (state === 'done') return { text: `${id} is done. ${NOT_MERGED[landing ?? 'nothing']}`, tone: 'good' };
  return {
    text: `${id} is ${state.replace('_', ' ')}${detail ? `: ${detail}` : '.'}`,
    tone: state === 'escalated' ? 'warn' : 'good',
  };
}

const NOT_MERGED: Record<string, string> = {
  pull_request: 'Its pull request is open.',
  unmerged: 'Its work is not merged.',
  nothing: 'There is nothing to merge.',
};

/** For an action that should end with the work delivered. `before` is the task as the user saw it. */
export function deliveryResult(task: TaskView, before: TaskView): Result {
  const { id, state, target, checks } = task;
  if (task.ended_at !== null || state === 'in_review') return stateResult(task);
  if (before.ended_at === null) return { text: `${id} will be merged once it is done.`, tone: 'good' };
  if (state === 'merging' || state === 'checking') return { ...stateResult(task), tone: 'warn' };
  const hasConflict = checks.some(({ name, run }) => name === 'merge' && run === null);
  const why = hasConflict ? `it conflicts with ${target}` : 'a check failed';
  return { text: `${id} is not merged: ${why}, so it went back to its agent.`, tone: 'warn' };
}

export function messageResult({ id, reaches, state }: TaskView & { reaches: string }): Result {
  if (reaches === 'running_agent')
    return { text: `The agent of ${id} gets it after its next tool call.`, tone: 'good' };
  const when = state === 'running' || state === 'checking' ? ', if there is one' : '';
  return { text: `Not delivered yet: the message waits for the next attempt of ${id}${when}.`, tone: 'warn' };
}
