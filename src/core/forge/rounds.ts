import type { Decision } from '../decision.ts';
import { escalate } from '../task/ending.ts';
import { requeue } from '../task/steps.ts';
import { pullOf, type Task } from '../task/task.ts';
import { plural } from '../text/format.ts';
import { feedbackLine } from '../text/pull-request.ts';
import { hasNewMessages } from './next-step.ts';
import type { CiCheck, ForgeRules, Sighting } from './pull.ts';

/** How often the target may move on while a pull request must be up to date with it. */
const MOST_MOVES = 20;

// The ways from a pull request back to the gate: through the agent, or past it.

export function startRound(
  decision: Decision,
  task: Task,
  seen: Sighting,
  failures: CiCheck[],
  { max_rounds }: ForgeRules,
): void {
  const [pull, { tally }, { requests, conflicts }] = [pullOf(task), task, seen];
  pull.feedback = { requests, failures, conflicts, attemptsBefore: task.attempts.length };
  pull.handled.push(...requests.map(({ key }) => key), ...failures.map(({ id }) => id));
  markWhatToTakeIn(task, seen);
  task.behindTarget ||= conflicts.length > 0;
  const what = feedbackLine(pull.feedback) || 'a message';

  // The person in charge of the task may always ask for more.
  if (!hasNewMessages(task) && (tally.rounds ?? 0) >= max_rounds) {
    escalate(decision, task, 'max_rounds', `After ${plural(max_rounds, 'round')}, there is more feedback: ${what}.`);
    return;
  }
  if (!hasNewMessages(task)) tally.rounds = (tally.rounds ?? 0) + 1;
  tally.failures = 0;
  task.overall = null;
  task.isByHand = false;
  decision.note(task, 'round', `back to the agent: ${what}`);
  requeue(task);
}

/** Takes in what others have done, and checks the result. The agent is started only if that conflicts or fails. */
export function catchUp(decision: Decision, task: Task, seen: Sighting): void {
  const { target } = task.spec;
  const [isPushedTo, wasOpened] = [seen.head !== task.pushed, pullOf(task).wasOpened];
  markWhatToTakeIn(task, seen);
  if (!isPushedTo && !wasOpened && seen.beneath !== 'merged') {
    task.behindTarget = true;
    task.tally.moves = (task.tally.moves ?? 0) + 1;
    if (task.tally.moves >= MOST_MOVES) {
      escalate(decision, task, 'merge_failed', `${target} keeps moving on. Merge it at a quieter time.`);
      return;
    }
  }
  const what = isPushedTo ? 'what others have pushed' : wasOpened ? 'what a person has done in its workspace' : target;
  takeIn(decision, task, `${what} is taken in`);
}

/** Someone has pushed to the task's branch, so heeler has not. */
export function onOvertaken(decision: Decision, task: Task): void {
  task.behindBranch = true;
  if (++task.tally.conflicts < decision.rules(task).merge.max_conflicts)
    takeIn(decision, task, 'what others have pushed is taken in');
  else {
    const detail = `${plural(task.tally.conflicts, 'time')} in a row, its branch had commits of others that the work lacked.`;
    escalate(decision, task, 'max_conflicts', detail);
  }
}

function takeIn(decision: Decision, task: Task, news: string): void {
  decision.note(task, 'catching_up', news);
  task.isCatchingUp = true;
  task.tally.failures = 0;
  // What a person has accepted stays accepted.
  if (task.overall !== 'ACCEPTED') task.overall = null;
  requeue(task);
}

function markWhatToTakeIn(task: Task, { beneath }: Sighting): void {
  const pull = pullOf(task);
  task.behindBranch = true;
  if (beneath !== 'merged') return;
  pull.landed = pull.beneath.map(({ commit }) => commit);
  pull.beneath = [];
  task.behindTarget = true;
}
