import type { Landing } from '../task/landing.ts';

export const LANDING_WORDS: Record<Landing, string> = {
  merged: 'merged',
  pull_request: 'pull request',
  unmerged: 'not merged',
};

const COUNT_WORDS = {
  merged: 'merged',
  pull_requests: 'in a pull request',
  unmerged: 'done but not merged',
  other_done: 'done with nothing to merge',
  to_decide: 'waiting for a decision',
  unfinished: 'not finished',
};

/** One repository's night, such as "3 merged, 1 waiting for a decision; 2 done but not proved by a test". */
export function summaryLine(counts: Record<keyof typeof COUNT_WORDS | 'not_proved', number>): string {
  const parts = Object.entries(COUNT_WORDS).flatMap(([key, words]) => {
    const count = counts[key as keyof typeof COUNT_WORDS];
    return count > 0 ? `${count} ${words}` : [];
  });
  return `${parts.join(', ')}${counts.not_proved > 0 ? `; ${counts.not_proved} done but not proved by a test` : ''}`;
}

/** Such as "CI passed, review required". */
export function pullLine({ ci, review }: { ci: string; review: string }): string {
  return `CI ${ci}, review ${review.replace('_', ' ')}`;
}
