import { endingOf } from '../task/phase.ts';
import { lastWorker, pullOf, type Task } from '../task/task.ts';
import type { CiCheck, ForgeRules, PullStatus, Sighting, Wait } from './pull.ts';

/** A check that has not shown itself after this many polls is not waited for. */
const PATIENCE_POLLS = 10;
const STUCK_MS = 3 * 3_600_000;
const LONGEST_MERGE_WAIT_MS = 15 * 60_000;
/** A forge also refuses while it works out whether it can merge. */
const REFUSALS_BEFORE_NOTICE = 3;

export type Step =
  | { kind: 'merged' | 'closed' | 'orphaned' | 'unfixed' | 'land' }
  /** The agent is needed. */
  | { kind: 'round'; failures: CiCheck[] }
  /** Only the gate is: others have added to the branch, or the target must be taken in. */
  | { kind: 'catch_up' }
  | { kind: 'rerun'; ids: string[] }
  | { kind: 'wait'; wait: Wait };

/** What a pull request needs, as it has just been seen. */
export function nextStep(task: Task, seen: Sighting, rules: ForgeRules, now: number): Step {
  const pull = pullOf(task);
  // Even a merge must not take the workspace from under a person.
  if (task.openedBy && !endingOf(task)) return { kind: 'wait', wait: 'opened' };
  if (seen.state !== 'open') return { kind: seen.state };
  if (seen.beneath === 'closed') return { kind: 'orphaned' };

  // What CI and git say of a head that heeler has not checked is looked at after it has.
  const isOutdated = seen.head !== task.pushed || seen.beneath === 'merged' || pull.wasOpened;
  const failed = isOutdated ? [] : seen.checks.filter((check) => hasFailed(task, check, now));
  const fresh = failed.filter(({ id }) => !pull.handled.includes(id));
  const doubtful = fresh.filter(({ id, rerun }) => rerun === 'now' && !pull.rerun?.ids.includes(id));
  const failures = fresh.filter((check) => !doubtful.includes(check));
  const hasConflicts = !isOutdated && seen.conflicts.length > 0;
  if (seen.requests.length > 0 || failures.length > 0 || hasConflicts || hasNewMessages(task))
    return { kind: 'round', failures };
  if (isOutdated) return { kind: 'catch_up' };
  if (doubtful.length > 0) return { kind: 'rerun', ids: doubtful.map(({ id }) => id) };
  if (failed.length > 0) return task.overall === 'ACCEPTED' ? { kind: 'wait', wait: 'ci_failed' } : { kind: 'unfixed' };

  const wait = obstacleOf(task, seen, rules, now);
  if (wait) return { kind: 'wait', wait };
  return { kind: seen.isBehind ? 'catch_up' : 'land' };
}

/** Whether the core has anything to decide or to store. */
export function isNews(task: Task, seen: Sighting, rules: ForgeRules, now: number): boolean {
  const step = nextStep(task, seen, rules, now);
  const { ci, review, waitsFor, strangers } = pullOf(task).status;
  if (step.kind !== 'wait' || step.wait !== waitsFor) return true;
  if (seen.state !== 'open') return false;
  return ci !== ciOf(task, seen, rules, now) || review !== seen.review || `${strangers}` !== `${seen.strangers}`;
}

export function ciOf(task: Task, { checks }: Sighting, rules: ForgeRules, now: number): PullStatus['ci'] {
  if (checks.some((check) => hasFailed(task, check, now))) return 'failed';
  if (checks.length > 0) return checks.every(({ state }) => state === 'passed') ? 'passed' : 'pending';
  return now < patienceFrom(pullOf(task).pushedAt, rules) ? 'pending' : 'none';
}

export function patienceFrom(time: number, { poll }: ForgeRules): number {
  return time + PATIENCE_POLLS * poll;
}

/** All pull requests are looked at in the same moment, so that a forge can answer for them together. */
export function nextPoll({ poll }: Pick<ForgeRules, 'poll'>, now: number): number {
  return now + poll - (now % poll);
}

/** Messages from `heeler tell` that have come since the agent last began, and that it did not get. */
export function hasNewMessages(task: Task): boolean {
  return task.messages.slice(lastWorker(task)?.messagesBefore).some(({ heardBy }) => heardBy === null);
}

/** A check that is about to be run again has not failed yet. */
function hasFailed(task: Task, { id, state, rerun }: CiCheck, now: number): boolean {
  const pull = pullOf(task);
  if (state !== 'failed') return false;
  if (pull.rerun?.ids.includes(id)) return now >= pull.rerun.until;
  return rerun !== 'later' || now >= pull.pushedAt + STUCK_MS;
}

function obstacleOf(task: Task, seen: Sighting, rules: ForgeRules, now: number): Wait | null {
  const { pushedAt, refusal } = pullOf(task);
  const ci = ciOf(task, seen, rules, now);
  if (seen.beneath === 'open') return 'parent';
  if (seen.base !== task.spec.target) return 'other_base';
  if (seen.isInMergeQueue) return 'merging';
  if (seen.checks.some(({ state }) => state === 'held')) return 'ci_approval';
  if (ci === 'pending') return seen.checks.length > 0 && now >= pushedAt + STUCK_MS ? 'ci_stuck' : 'ci';
  if (seen.isDraft) return 'draft';
  if (seen.review === 'required' || seen.review === 'changes_requested') return 'review';
  // No check at all is no green light.
  if (!rules.merge || ci === 'none') return 'merge';
  if (!refusal) return null;
  // The merge queue has dropped it, and would do so again.
  if (refusal.why === undefined) return now < refusal.at + rules.poll ? 'merging' : 'merge_refused';
  if (now >= refusal.at + Math.min(rules.poll * 2 ** (refusal.count - 1), LONGEST_MERGE_WAIT_MS)) return null;
  return refusal.count < REFUSALS_BEFORE_NOTICE ? 'merging' : 'merge_refused';
}
