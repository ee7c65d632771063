import type { Decision } from '../decision.ts';
import { listed, plural } from '../text/format.ts';
import type { CheckResult } from './checks.ts';
import { escalate } from './ending.ts';
import { keepOutcome } from './outcome.ts';
import { requeue } from './steps.ts';
import { lastWorker, type Task, unresolved } from './task.ts';

/** A failure that the gate found by itself, in the shape of a check's result. */
export function finding(name: string, output: string): CheckResult {
  return { name, run: null, status: 'failed', output, ms: 0 };
}

export function setupFault({ run, isOffline }: CheckResult, when: string): string {
  return `The set-up command failed ${when}${isOffline ? ', because it cannot reach the network' : ''}: ${run}`;
}

/** Acts on the task's results unless all of them passed. Only what the agent can fix goes back to it. */
export function rejectResults(decision: Decision, task: Task): boolean {
  const named = (status: CheckResult['status']): string[] =>
    task.results.filter((result) => result.status === status).map((result) => result.name);
  const [cannotRun, failsOnBase] = [named('cannot_run'), named('fails_on_base')];
  const confined = task.results.filter(({ status, refusals }) => status === 'cannot_run' && refusals?.length);
  const offline = task.results.find(({ status, isOffline }) => status === 'cannot_run' && isOffline);
  if (offline) escalate(decision, task, 'setup_failed', setupFault(offline, 'for the checks'));
  else if (confined.length > 0) {
    const names = listed(confined.map(({ name }) => name));
    escalate(
      decision,
      task,
      'check_cannot_run',
      `Confinement stops this, with or without the task's changes: ${names}.`,
    );
  } else if (cannotRun.length > 0) {
    escalate(
      decision,
      task,
      'check_cannot_run',
      `A command was not found or is not executable, in: ${listed(cannotRun)}.`,
    );
  } else if (failsOnBase.length > 0) {
    escalate(decision, task, 'base_failing', `This also fails without the task's changes: ${listed(failsOnBase)}.`);
  } else if (unresolved(task).length > 0) fail(decision, task);
  else return false;
  return true;
}

export function fail(decision: Decision, task: Task): void {
  const names = unresolved(task).map((result) => result.name);
  const { tally, gate } = task;
  tally.failures += 1;
  for (const name of names) tally.failuresByCheck[name] = (tally.failuresByCheck[name] ?? 0) + 1;
  task.overall = 'FAIL';
  keepOutcome(task, 'failed');
  decision.note(task, 'failed', `FAIL ${tally.failures} of ${gate.maxFailures}: ${listed(names)}`);
  if (task.isByHand) escalate(decision, task, 'check_failed', `The gate failed: ${listed(names)}.`);
  else if (tally.failures >= gate.maxFailures)
    escalate(decision, task, 'max_failures', `The gate failed ${plural(tally.failures, 'time')}.`);
  // Unlike `heeler done`, a marker file does not wait for the result.
  else if (task.spec.attached && lastWorker(task)?.marker !== undefined)
    escalate(
      decision,
      task,
      'cannot_dispatch',
      `The gate failed, and heeler cannot dispatch the task again: ${task.spec.lacks ?? 'it did not start its agent'}.`,
    );
  else requeue(task);
}

export function sendBackConflict(decision: Decision, task: Task, files: string[]): void {
  const text = `conflicts with ${task.spec.target}${files.length > 0 ? ` in ${listed(files, 20)}` : ''}`;
  task.results = [finding('merge', `The work ${text}.`)];
  task.behindTarget = true;
  task.overall = null;
  task.tally.conflicts += 1;
  keepOutcome(task, 'conflict');
  decision.note(task, 'conflict', text);
  if (task.isByHand) escalate(decision, task, 'check_failed', `The work ${text}.`);
  else if (task.tally.conflicts < decision.rules(task).merge.max_conflicts) requeue(task);
  else
    escalate(decision, task, 'max_conflicts', `Its merge has met a conflict ${plural(task.tally.conflicts, 'time')}.`);
}
