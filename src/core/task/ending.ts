import type { Decision } from '../decision.ts';
import { newJob } from '../jobs.ts';
import { subjects } from '../notice.ts';
import { clip, listed } from '../text/format.ts';
import { endingNotice } from '../text/notices.ts';
import { tellFollowers, waitingOn } from './chain.ts';
import { noteLeftovers } from './leftovers.ts';
import { keepOutcome } from './outcome.ts';
import type { Ending, Reason, TaskState } from './phase.ts';
import { DONE, stateOf } from './phase.ts';
import { saveUnfinished } from './steps.ts';
import { type Attempt, lastWorker, type Task } from './task.ts';

/** Ends a task whose work is saved and whose processes are gone. */
export function close(decision: Decision, task: Task, ending: Ending): void {
  // An escalated task keeps its worktree, for the person to look at and the next attempt to use.
  const keepsWorktree = ending.state === 'escalated' || (task.work?.unsaved.length ?? 0) > 0;
  if (keepsWorktree && ending.state !== 'escalated' && task.worktree !== null) {
    const what = `the worktree, because no commit can hold ${listed(task.work?.unsaved ?? [])}`;
    noteLeftovers(decision, task, { kept: [{ what, place: task.worktree }], dropped: [] });
  }
  if (keepsWorktree && task.lease) task.lease.wasShown = true;
  // One that is merged after it was done may have had a worktree made again for its checks.
  const mayHaveWorktree = task.worktree !== null || task.lease !== null || (task.spec.merge && task.work !== null);
  if (keepsWorktree || !mayHaveWorktree) announce(decision, task, ending);
  else
    task.phase = { kind: 'releasing', job: newJob(task, { kind: 'release' }), ending, shownAs: stateWhileEnding(task) };
}

/** A task keeps its public state until its ending is announced. */
function stateWhileEnding(task: Task): TaskState {
  return task.phase.kind === 'queued' ? 'waiting' : stateOf(task);
}

export function escalate(decision: Decision, task: Task, reason: Reason, detail: string): void {
  close(decision, task, { state: 'escalated', reason, detail });
}

export function complete(decision: Decision, task: Task): void {
  close(decision, task, DONE);
}

/** Keeps an agent's question with its attempt, and returns the ending that puts it to a person. */
export function askPerson(attempt: Attempt, text: string): Ending {
  attempt.question = clip(text.trim(), 8_000);
  return { state: 'escalated', reason: 'blocked', detail: `The agent asks: ${attempt.question}` };
}

/** Ends a task whose worktree may hold edits that are not saved yet. */
export function saveAndClose(decision: Decision, task: Task, ending: Ending): void {
  // What a failed or interrupted set-up left behind is not work.
  if (task.worktree !== null && task.attempts.length > 0) saveUnfinished(task, stateWhileEnding(task), ending);
  else close(decision, task, ending);
}

/** The only way into an end state, so that each ending makes exactly one notice, and closes the one before. */
export function announce(decision: Decision, task: Task, ending: Ending): void {
  task.phase = { kind: 'ended', ending, at: decision.now };
  if (ending.state === 'escalated') task.overall = 'ESCALATE';
  decision.note(task, ending.state, ending.reason ? `${ending.state}: ${ending.reason}` : ending.state);
  if (ending.state !== 'done') decision.count(task, `outcome ${ending.state}`, 1);
  else if (!task.tally.wasDone) decision.count(task, `outcome ${task.overall}`, 1);
  task.tally.wasDone ||= ending.state === 'done';
  keepOutcome(task);
  // Each marker file stays until its own notice is acknowledged.
  if (lastWorker(task)?.marker === undefined) decision.settle({ subject: subjects.task(task.id), state: 'closed' });
  if (task.pull) decision.settle({ subject: subjects.pull(task.id), state: 'closed' });
  const text = endingNotice(task, waitingOn(decision, task));
  // Whoever cancels a task has seen it end.
  const isSeen = ending.state === 'cancelled' && !ending.isByOthers;
  decision.notify({ kind: ending.state, subject: subjects.task(task.id), task: task.id, text }, isSeen);
  for (const [follower, itsEnding] of tellFollowers(decision, task)) announce(decision, follower, itsEnding);
}
