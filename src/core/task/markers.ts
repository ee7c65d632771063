import type { Decision } from '../decision.ts';
import type { Marker, NewTask } from '../events.ts';
import { attemptId } from '../ids.ts';
import { NOBODY, subjects } from '../notice.ts';
import { plural } from '../text/format.ts';
import { countAttempt } from './cost.ts';
import { askPerson, close, complete, escalate } from './ending.ts';
import { addTasks } from './intake.ts';
import type { PhaseOf } from './phase.ts';
import { endingOf, isEscalated, roleOf, stateOf } from './phase.ts';
import { saveForGate } from './steps.ts';
import { type Attempt, justBegun, lastWorker, latestAttempt, noWork, type Task } from './task.ts';
import { startChecks } from './trials.ts';

/** Stands for whoever left a marker, where no setting says what agent that is. */
export const UNKNOWN_AGENT = 'unknown';

/** What a marker means for its task as that stands: news to act on, too early to tell, or nothing new. */
export type MarkerEffect = 'claim' | 'reopen' | 'wait' | 'spent';

export function effectOf(task: Task, marker: Marker): MarkerEffect {
  const { phase } = task;
  if (phase.kind === 'ended') return reopens(task, phase, marker) ? 'reopen' : 'spent';
  const isPastItsAgent = ['checking', 'merging', 'in_review'].includes(stateOf(task)) || roleOf(task) === 'reviewer';
  if (isPastItsAgent || endingOf(task)) return 'wait';
  const previous = task.attempts.findLast(({ role, endedAt }) => role === 'worker' && endedAt !== null);
  const number = previous ? previous.number + 1 : task.spec.firstAttempt;
  // An attached agent lives through several attempts, and knows only the first one's number.
  const named = task.spec.attached ? number : (marker.attempt ?? number);
  if (named > number) return 'wait';
  if (named < number || marker.writtenAt <= Math.max(task.retriedAt, previous?.endedAt ?? 0)) return 'spent';
  return phase.kind === 'running' && !phase.claim ? 'claim' : 'wait';
}

/** Work in place can go on after its task has ended: under a later attempt's id, or to fix what escalated. */
function reopens(task: Task, { ending, at }: PhaseOf<'ended'>, { name, attempt, writtenAt }: Marker): boolean {
  // Only `heeler retry` gives a task more chances, whatever the attempt is called.
  const hasChances = task.tally.failures < task.gate.maxFailures;
  if (ending.state === 'cancelled' || task.spec.sharedDir === null || !hasChances) return false;
  const last = lastWorker(task)?.number ?? 0;
  if (attempt !== null && attempt > last && task.attempts.every(({ marker }) => marker !== name)) return true;
  if (writtenAt <= at) return false;
  return attempt === null || (ending.state === 'escalated' && (attempt === last || task.spec.attached !== null));
}

/** `unknown` holds a task for each id that is new to heeler. A marker that is no news changes nothing. */
export function takeMarkers(decision: Decision, markers: Marker[], unknown: NewTask[]): void {
  const fresh = unknown.filter(({ id }) => !decision.peek(id));
  addTasks(decision, fresh);
  const added = new Set(fresh.map(({ id }) => id));
  for (const marker of markers) {
    const known = decision.peek(marker.task);
    const effect = added.delete(marker.task) ? 'new' : known && effectOf(known, marker);
    if (effect === 'new') {
      const task = decision.task(marker.task);
      // The work at hand is checked in any case, so one chance is left.
      task.tally.failures = Math.min(marker.failures ?? 0, task.gate.maxFailures - 1);
      checkClaimedWork(decision, task, marker);
    } else if (effect === 'reopen') checkClaimedWork(decision, decision.task(marker.task), marker);
    else if (effect === 'claim') {
      const task = decision.task(marker.task);
      latestAttempt(task).marker = marker.name;
      if (task.phase.kind === 'running') task.phase.claim = { blocked: marker.blocked, text: marker.text };
    }
  }
}

/** Takes work that heeler did not watch straight to the gate. */
function checkClaimedWork(decision: Decision, task: Task, marker: Marker): void {
  // An earlier attempt's completion stays open until it is seen.
  if (isEscalated(task) && !marker.isBacklog)
    decision.settle({ subject: subjects.task(task.id), kind: 'escalated', state: 'closed' });
  const attempt = attemptFor(decision, task, marker);
  attempt.marker = marker.name;
  task.owners = marker.isBacklog ? [NOBODY] : task.owners.filter((owner) => owner !== NOBODY);
  task.overall = null;
  task.results = [];
  // Nothing is known of what it changed.
  task.work ??= noWork();
  task.work.report = marker.report;
  decision.note(task, 'claimed', `${attemptId(task.id, attempt.number)} left a marker file`);
  if (marker.blocked) {
    close(decision, task, askPerson(attempt, marker.text));
    return;
  }
  task.summary = marker.text;
  if (marker.fault) escalate(decision, task, 'check_cannot_run', `Its work could not be checked: ${marker.fault}.`);
  else if (task.origin) saveForGate(task);
  else if (task.gate.checks.length > 0 && !marker.isBacklog) startChecks(decision, task, null, task.gate.checks, null);
  else {
    task.overall = 'UNCHECKED';
    complete(decision, task);
  }
}

function attemptFor(decision: Decision, task: Task, marker: Marker): Attempt {
  const last = lastWorker(task);
  if (last && marker.attempt !== null && marker.attempt <= last.number) return last;
  const attempt: Attempt = {
    number: marker.attempt ?? (last ? last.number + 1 : task.spec.firstAttempt),
    role: 'worker',
    agent: task.spec.fromMarker && task.spec.attached ? UNKNOWN_AGENT : task.spec.agent,
    resumed: false,
    messagesBefore: 0,
    ...justBegun(decision.now),
    endedAt: decision.now,
    working: true,
    unpriced: true,
  };
  task.attempts.push(attempt);
  countAttempt(decision, task, attempt);
  return attempt;
}

/** The one notice that is pushed for all the old markers of a workspace. */
export function announceBacklog(decision: Decision, count: number, dir: string): void {
  const text = [
    `heeler has taken over ${dir}, and found ${plural(count, 'old marker')} that nobody had acknowledged.`,
    'Each is now a task with an open notice. No check was run on them, and they are not pushed or repeated.',
    'Next: heeler inbox, then heeler ack ID for one, or heeler ack --done for all that are done',
  ];
  decision.notify({ kind: 'done', subject: 'backlog', task: null, text: text.join('\n') });
}
