import type { Decision } from '../decision.ts';
import { attemptId } from '../ids.ts';
import type { Attempt, Task } from './task.ts';

const subjectOf = ({ id }: Task): string => `start:${id}`;

/** Tells, once for each attempt, that an outside scheduler has been slow to start it. The attempt goes on waiting. */
export function announceOverdue(decision: Decision, task: Task, attempt: Attempt, why: string): void {
  if (attempt.isOverdue || attempt.working) return;
  attempt.isOverdue = true;
  const news = `${attemptId(task.id, attempt.number)} has not started: ${why}`;
  decision.note(task, 'blocked', news);
  const next = `Next: fix the cause, and it starts by itself. After changing a key or a chat, heeler cancel ${task.id} and heeler retry ${task.id}`;
  decision.notify({ kind: 'blocked', subject: subjectOf(task), task: task.id, text: `${news}.\n${next}` });
}

/** The attempt has started after all, or is over. */
export function clearOverdue(decision: Decision, task: Task, attempt: Attempt): void {
  if (!attempt.isOverdue) return;
  delete attempt.isOverdue;
  decision.settle({ subject: subjectOf(task), state: 'closed' });
}
