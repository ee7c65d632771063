import type { AttemptView, Lane } from '../../../contract/views.ts';
import { isOutage } from '../../../core/death.ts';
import { inWords, standing, type Tone } from './words.ts';

export interface Run extends AttemptView {
  name: string;
  label: string;
  tone: Tone;
}

export function toneOf(cause: string): Tone {
  if (isOutage(cause) || cause === 'timeout' || cause === 'budget') return 'warn';
  return ['heartbeat_stale', 'tool_loop', 'context_limit'].includes(cause) ? 'pink' : 'orange';
}

/** A task's attempts and reviews in the order of their starts, each with how it ended. */
export function runsOf(task: Lane): Run[] {
  const outcome = (run: AttemptView, isReview: boolean): Pick<Run, 'label' | 'tone'> => {
    if (run.cause) return { label: inWords(run.cause), tone: toneOf(run.cause) };
    if (run.ended_at === null) return { label: 'Running', tone: 'busy' };
    if (isReview) return { label: 'Reviewed', tone: 'violet' };
    const isLast = run === task.attempts.at(-1) && task.state !== 'queued' && task.state !== 'waiting';
    if (!isLast || task.state === 'running') return { label: 'Sent back', tone: 'quiet' };
    return task.state === 'done' ? { ...standing(task), tone: 'good' } : standing(task);
  };
  return [
    ...task.attempts.map((run) => ({ ...run, name: run.id, ...outcome(run, false) })),
    ...task.reviews.map((run) => ({ ...run, name: `review of ${run.id}`, ...outcome(run, true) })),
  ].sort((a, b) => a.started_at.localeCompare(b.started_at));
}
