import { noteFruitless, noteHealthy } from '../account/outage.ts';
import { type Death, isOutage } from '../death.ts';
import type { Decision } from '../decision.ts';
import { required } from '../errors.ts';
import { attemptId } from '../ids.ts';
import { backoff } from '../rules.ts';
import { duration, plural } from '../text/format.ts';
import { escalate } from './ending.ts';
import { roleOf } from './phase.ts';
import { requeue, requeueAfter } from './steps.ts';
import type { Attempt, Task } from './task.ts';
import { latestAttempt } from './task.ts';

/** Answers a death, once the dead attempt's processes are gone and its work is saved. */
export function recover(decision: Decision, task: Task, changedFiles: boolean): void {
  const attempt = latestAttempt(task);
  const death = required(attempt.death, `the death of ${task.id}`);
  const remedy = chooseRemedy(decision, task, attempt, death, changedFiles);
  attempt.recovery = remedy.text;
  const who = `${attempt.role === 'worker' ? 'attempt' : 'the reviewer of'} ${attemptId(task.id, attempt.number)}`;
  decision.note(
    task,
    death.blameless ? 'stopped' : 'death',
    `${who} died of ${death.cause} (${death.evidence}): ${remedy.text}`,
  );
  remedy.apply();
}

interface Remedy {
  text: string;
  apply(): void;
}

function chooseRemedy(decision: Decision, task: Task, attempt: Attempt, death: Death, changedFiles: boolean): Remedy {
  const { cause, evidence } = death;
  const again = (text: string): Remedy => ({ text, apply: () => requeue(task, roleOf(task)) });
  if (death.blameless) return again('queued again; this counts toward nothing');
  if (death.conversationLost && attempt.resumed) return again('new attempt in a fresh conversation');
  if (task.spec.attached && attempt.role === 'worker') {
    const detail = `Its agent died of ${cause}: ${evidence}. heeler did not start it, and cannot start it again.`;
    return {
      text: 'escalated',
      apply: () => escalate(decision, task, cause === 'timeout' || cause === 'budget' ? cause : 'died', detail),
    };
  }
  if (death.needsPerson) {
    const reason = cause === 'no_schedule_id' ? cause : 'error';
    return { text: 'escalated', apply: () => escalate(decision, task, reason, `${evidence}.`) };
  }
  const fallback = cause === 'usage_limit' && decision.rules(task).agents[attempt.agent]?.fallback;
  if (isOutage(cause))
    return again(`paused ${attempt.agent}; the task ${fallback ? `moves to ${fallback}` : 'waits for it'}`);
  if (cause === 'timeout' || cause === 'budget') {
    return { text: 'escalated', apply: () => escalate(decision, task, cause, `The agent was stopped: ${evidence}.`) };
  }

  if (changedFiles) noteHealthy(decision, task, attempt.agent);
  else if (!attempt.working) noteFruitless(decision, task, attempt.agent, death);

  const rules = decision.rules(task);
  const deaths = ++task.tally.deaths;
  if (deaths >= rules.watchdog.max_deaths) {
    const reason = attempt.role === 'worker' ? 'max_deaths' : 'review_failed';
    const detail = `${plural(deaths, attempt.role === 'worker' ? 'attempt' : 'run')} died, the last of ${cause}: ${evidence}`;
    return { text: 'escalated', apply: () => escalate(decision, task, reason, detail) };
  }
  const conversation = attempt.role === 'worker' && task.conversation ? 'the same' : 'a fresh';
  const next = attempt.activity?.isExternal ? 'new attempt' : `new attempt in ${conversation} conversation`;
  if (deaths === 1) return again(next);
  const delay = backoff(rules, deaths - 1);
  return { text: `${next} after ${duration(delay)}`, apply: () => requeueAfter(decision, task, delay) };
}
