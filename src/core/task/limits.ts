import type { Decision } from '../decision.ts';
import type { Rules } from '../rules.ts';
import { dollars, duration } from '../text/format.ts';
import { escalate } from './ending.ts';
import { hasEnded } from './phase.ts';
import type { Task } from './task.ts';

export function timeoutOf(rules: Rules, task: Task): number {
  return task.spec.timeout ?? rules.timeout;
}

export function budgetOf(rules: Rules, task: Task): number | null {
  return task.spec.budgetUsd ?? rules.budget_usd ?? null;
}

/** Escalates a task that has no time or money left for another attempt. */
export function escalateAtLimit(decision: Decision, task: Task): boolean {
  const rules = decision.rules(task);
  const [timeout, budget] = [timeoutOf(rules, task), budgetOf(rules, task)];
  if (task.tally.ms >= timeout) {
    escalate(
      decision,
      task,
      'timeout',
      `Its agents have run for ${duration(task.tally.ms)}; timeout is ${duration(timeout)}.`,
    );
  } else if (budget !== null && task.tally.usd >= budget) {
    escalate(decision, task, 'budget', `It has cost ${dollars(task.tally.usd)}; budget_usd is ${dollars(budget)}.`);
  }
  return hasEnded(task);
}
