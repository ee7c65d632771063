import type { Death, OutageCause } from '../death.ts';
import type { Decision } from '../decision.ts';
import { required } from '../errors.ts';
import { subjects } from '../notice.ts';
import { backoff } from '../rules.ts';
import { slotOf } from '../task/phase.ts';
import type { Task } from '../task/task.ts';
import { pauseNotice } from '../text/notices.ts';
import type { Account, Pause } from './account.ts';

/** When this many tasks die alike, the agent is the likely cause. */
const BREAKER_TASKS = 3;
const REMEMBERED_TASKS = 50;
/** A rate limit or a network fault gets a notice only after this many tries, or this much time. */
const LASTING = { strikes: 4, ms: 10 * 60_000 };

/** When running attempts die of different causes, the one with the higher number is kept. */
const SEVERITY: Record<Pause['cause'], number> = {
  breaker: 0,
  network: 1,
  rate_limit: 1,
  usage_limit: 2,
  billing: 3,
  auth: 3,
};

export function noteOutage(decision: Decision, task: Task, agent: string, cause: OutageCause, death: Death): void {
  const name = decision.context.accountOf(agent);
  const current = decision.peekAccount(name).pause;
  const shouldExtend = !current || slotOf(task)?.probe || SEVERITY[cause] > SEVERITY[current.cause];
  if (shouldExtend) extendPause(decision, task, name, cause, death);
  noteWhoMetIt(decision.account(name), task, death);
}

function noteWhoMetIt(account: Account, task: Task, death: Death): void {
  const pause = required(account.pause, `the pause of ${account.name}`);
  pause.metBy = [...(pause.metBy ?? []).filter((id) => id !== task.id), task.id].slice(-REMEMBERED_TASKS);
  pause.isDoubtful &&= death.isDoubtful === true && !pause.stated && pause.metBy.length < BREAKER_TASKS;
  if (!pause.isDoubtful) delete account.suspects;
}

/** A doubtful fault that a task meets again, after another task has worked well, is no outage but its own error. */
export function attributed(decision: Decision, task: Task, agent: string, death: Death | null): Death | null {
  const { suspects } = decision.peekAccount(decision.context.accountOf(agent));
  if (!death?.isDoubtful || !suspects?.includes(task.id)) return death;
  return { ...death, cause: 'error_crash', evidence: `${death.evidence} (other tasks on ${agent} do not meet this)` };
}

/** Records a death without progress. If three tasks in a row die so, the agent is the likely cause. */
export function noteFruitless(decision: Decision, task: Task, agent: string, death: Death): void {
  const account = decision.account(decision.context.accountOf(agent));
  if (account.pause) {
    if (slotOf(task)?.probe) extendPause(decision, task, account.name, account.pause.cause, death);
    return;
  }
  if (!account.fruitless.includes(task.id)) account.fruitless.push(task.id);
  if (account.fruitless.length >= BREAKER_TASKS) extendPause(decision, task, account.name, 'breaker', death);
}

/** Only a probe lifts a pause: an attempt that began before the pause does not show that the fault is gone. */
export function noteHealthy(decision: Decision, task: Task, agent: string): void {
  const name = decision.context.accountOf(agent);
  const slot = slotOf(task);
  if (slot?.probe) {
    slot.probe = false;
    const account = decision.account(name);
    const { isDoubtful, metBy = [] } = account.pause ?? {};
    if (isDoubtful && !metBy.includes(task.id))
      account.suspects = [...(account.suspects ?? []), ...metBy].slice(-REMEMBERED_TASKS);
    liftPause(decision, name);
  } else if (decision.peekAccount(name).fruitless.length > 0) {
    decision.account(name).fruitless = [];
  }
}

export function liftPause(decision: Decision, agent: string): void {
  const account = decision.account(agent);
  account.pause = null;
  account.fruitless = [];
  // Any other probe has now begun before the next pause, and must not lift that.
  for (const task of decision.fleet.busy.values()) {
    const slot = slotOf(decision.read(task.id));
    if (slot?.probe && slot.agent !== null && decision.context.accountOf(slot.agent) === agent)
      required(slotOf(decision.task(task.id)), `the slot of ${task.id}`).probe = false;
  }
  decision.settle({ subject: subjects.agent(agent), state: 'closed' });
}

function extendPause(decision: Decision, task: Task, agent: string, cause: Pause['cause'], death: Death): void {
  const account = decision.account(agent);
  const earlier = account.pause;
  const strikes = (earlier?.strikes ?? 0) + 1;
  const statedEnd = death.resetAt !== undefined && death.resetAt > decision.now ? death.resetAt : null;
  const needsPerson = cause === 'auth' || cause === 'billing';
  const pause: Pause = {
    cause,
    evidence: death.evidence,
    since: earlier?.since ?? decision.now,
    until:
      statedEnd ?? (needsPerson ? null : decision.now + jittered(backoff(decision.rules(task), strikes), decision.now)),
    stated: statedEnd !== null && cause !== 'rate_limit',
    strikes,
    metBy: earlier?.metBy,
    isDoubtful: cause !== 'breaker' && (earlier ? earlier.isDoubtful : true),
    announced: earlier?.announced === true && SEVERITY[earlier.cause] === SEVERITY[cause],
  };
  account.pause = pause;

  const isTemporary = cause === 'rate_limit' || cause === 'network';
  const hasLasted = strikes >= LASTING.strikes || (pause.until ?? decision.now) - pause.since >= LASTING.ms;
  if (pause.announced || (isTemporary && !hasLasted && !earlier?.announced)) return;
  pause.announced = true;
  const subject = subjects.agent(agent);
  decision.settle({ subject, state: 'closed' });
  decision.notify({ kind: 'paused', subject, task: null, text: pauseNotice(account, pause, decision.now) });
}

/** Adds up to 25%. The core has no randomness, so the low digits of the time are used instead. */
function jittered(delay: number, now: number): number {
  return Math.round(delay * (1 + (now % 251) / 1000));
}
