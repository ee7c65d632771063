import type { Decision } from '../decision.ts';
import { newJob, type ResultOf } from '../jobs.ts';
import { enqueue } from '../merge/queue.ts';
import { lease } from '../pool/leases.ts';
import { subjectOf } from '../text/commit-message.ts';
import type { CheckResult } from './checks.ts';
import { escalate } from './ending.ts';
import { fail } from './failure.ts';
import { regate } from './steps.ts';
import { commitOf, type Task } from './task.ts';

/** Takes a task out of its queue until the repository's hooks have judged its commit. */
export function startHooks(decision: Decision, task: Task): void {
  // A hook that changes the files at each run must not go round for ever.
  const mayReformat = task.reformattedAt !== task.attempts.length;
  const job = newJob(task, { kind: 'hooks', lease: lease(decision, task, task.host), mayReformat });
  task.phase = { kind: 'committing', job, ending: null };
  decision.note(task, 'checking', 'running the commit hooks');
}

export function onHooked(
  decision: Decision,
  task: Task,
  { message, refusal, isReformatted }: ResultOf<'hooked'>,
): void {
  if (refusal) onRefusal(decision, task, refusal, message);
  else if (isReformatted) {
    task.reformattedAt = task.attempts.length;
    decision.note(task, 'checking', 'the pre-commit hook has changed files, so the work is checked again');
    regate(task, task.gate);
  } else {
    task.judgedByHooks = { commit: commitOf(task), message };
    enqueue(decision, task);
  }
}

function onRefusal(decision: Decision, task: Task, refusal: CheckResult, message: string): void {
  const { name, status, output } = refusal;
  const isOfMessage = name === 'commit-msg' && status === 'failed';
  const how = task.isByHand
    ? 'Give a better one with `git commit --amend`.'
    : 'End your reply with a better one, in a block that begins with ```commit.';
  const advice = `The message was:\n${message}\n${how}`;
  task.results = [...task.results, isOfMessage ? { ...refusal, output: `${output}\n${advice}` } : refusal];
  if (isOfMessage) task.refusedSubjects = [...(task.refusedSubjects ?? []), subjectOf(message)];

  const orElse = 'Fix that, or set hooks = false under [merge].';
  if (status === 'cannot_run') escalate(decision, task, 'check_cannot_run', `The hook ${name} cannot run. ${orElse}`);
  else if (status === 'fails_on_base')
    escalate(decision, task, 'check_cannot_run', `The hook ${name} refuses the base too. ${orElse}`);
  else if (isOfMessage && task.spec.subject) {
    task.spec.subject = undefined;
    const next = `\`heeler merge ${task.id}\` uses the agent's own subject instead.`;
    escalate(decision, task, 'merge_failed', `The hook commit-msg refuses the message with its --title. ${next}`);
  } else if (task.overall === 'ACCEPTED')
    escalate(decision, task, 'merge_failed', `It was accepted, but the hook ${name} refuses it.`);
  else fail(decision, task);
}
