import type { AttemptView, Lane } from '../../../contract/views.ts';
import { isOutage } from '../../../core/death.ts';
import { reviewName } from '../../../core/ids.ts';
import { inWords, type Tone } from './words.ts';

export interface Run extends AttemptView {
  name: string;
  /** Its steps in the conversation. */
  href: string;
  label: string;
  tone: Tone;
}

export function toneOf(cause: string): Tone {
  if (isOutage(cause) || cause === 'timeout' || cause === 'budget') return 'warn';
  return ['heartbeat_stale', 'tool_loop', 'context_limit'].includes(cause) ? 'pink' : 'orange';
}

const TONES: Record<AttemptView['outcome'], Tone> = {
  running: 'busy',
  checking: 'violet',
  reviewed: 'violet',
  passed: 'good',
  unchecked: 'good',
  accepted: 'good',
  asked: 'bad',
  escalated: 'bad',
  died: 'orange',
  failed: 'quiet',
  conflict: 'quiet',
  stopped: 'quiet',
  cancelled: 'quiet',
  ended: 'quiet',
};

/** A task's attempts and reviews in the order of their starts. */
export function runsOf(task: Pick<Lane, 'id' | 'attempts' | 'reviews'>): Run[] {
  const runOf = (run: AttemptView, isReview: boolean): Run => {
    const cause = run.outcome === 'died' && run.cause;
    return {
      ...run,
      name: isReview ? reviewName(run.id) : run.id,
      href: `/tasks/${task.id}/conversation?attempt=${run.id}${isReview ? '&review=true' : ''}`,
      label: inWords(cause || run.outcome),
      tone: cause ? toneOf(cause) : TONES[run.outcome],
    };
  };
  return [...task.attempts.map((run) => runOf(run, false)), ...task.reviews.map((run) => runOf(run, true))].sort(
    (a, b) => a.started_at.localeCompare(b.started_at),
  );
}
