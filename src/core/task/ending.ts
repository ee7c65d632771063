import type { Decision } from '../decision.ts';
import { subjects } from '../notice.ts';
import { listed, oneLine } from '../text/format.ts';
import { endingNotice } from '../text/notices.ts';
import { tellFollowers, waitingOn } from './chain.ts';
import { noteLeftovers } from './leftovers.ts';
import { owe } from './steps.ts';
import type { Attempt, Ending, Reason, Task } from './task.ts';

/** Ends a task whose work is saved and whose processes are gone. */
export function close(decision: Decision, task: Task, ending: Ending): void {
  task.ending = ending;
  task.slot = null;
  // An escalated task keeps its worktree, for the person to look at and the next attempt to use.
  const keepsWorktree = ending.state === 'escalated' || (task.work?.unsaved.length ?? 0) > 0;
  if (keepsWorktree && ending.state !== 'escalated' && task.worktree !== null) {
    const what = `the worktree, because no commit can hold ${listed(task.work?.unsaved ?? [])}`;
    noteLeftovers(decision, task, { kept: [{ what, place: task.worktree }], dropped: [] });
  }
  // One that is merged after it was done may have had a worktree made again for its checks.
  const mayHaveWorktree = task.worktree !== null || (task.spec.merge && task.work !== null);
  if (mayHaveWorktree && !keepsWorktree) owe(task, { kind: 'release' });
  else announce(decision, task, ending);
}

export function escalate(decision: Decision, task: Task, reason: Reason, detail: string): void {
  close(decision, task, { state: 'escalated', reason, detail });
}

export function complete(decision: Decision, task: Task): void {
  close(decision, task, { state: 'done', reason: null, detail: '' });
}

/** Keeps an agent's question with its attempt, and returns the ending that puts it to a person. */
export function askPerson(attempt: Attempt, text: string): Ending {
  attempt.question = oneLine(text, 8_000);
  return { state: 'escalated', reason: 'blocked', detail: `The agent asks: ${attempt.question}` };
}

/** Ends a task whose worktree may hold edits that are not saved yet. */
export function saveAndClose(decision: Decision, task: Task, ending: Ending): void {
  task.ending = ending;
  // What a failed or interrupted set-up left behind is not work.
  if (task.worktree !== null && task.attempts.length > 0) owe(task, { kind: 'save', inspect: false });
  else close(decision, task, ending);
}

/** The only way into an end state, so that each ending makes exactly one notice. */
export function announce(decision: Decision, task: Task, ending: Ending): void {
  task.state = ending.state;
  task.ending = ending;
  task.endedAt = decision.now;
  task.job = null;
  task.slot = null;
  if (ending.state === 'escalated') task.overall = 'ESCALATE';
  decision.note(task, ending.state, ending.reason ? `${ending.state}: ${ending.reason}` : ending.state);
  if (ending.state !== 'done') decision.count(task, `outcome ${ending.state}`, 1);
  else if (!task.tally.wasDone) decision.count(task, `outcome ${task.overall}`, 1);
  task.tally.wasDone ||= ending.state === 'done';
  const text = endingNotice(task, waitingOn(decision, task));
  decision.notify({ kind: ending.state, subject: subjects.task(task.id), task: task.id, text });
  for (const [follower, itsEnding] of tellFollowers(decision, task)) announce(decision, follower, itsEnding);
}
