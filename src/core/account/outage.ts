import type { Death, OutageCause } from '../death.ts';
import type { Turn } from '../decision.ts';
import { subjects } from '../notice.ts';
import { backoff } from '../rules.ts';
import type { Task } from '../task/task.ts';
import { pauseNotice } from '../text/notices.ts';
import type { Pause } from './account.ts';

const BREAKER_TASKS = 3;
/** A rate limit or a network fault is worth a notice once it has outlasted this many tries, or this long. */
const LASTING = { strikes: 4, ms: 10 * 60_000 };

/** The graver cause wins when attempts that were already running bring different news. */
const GRAVITY: Record<Pause['cause'], number> = {
  breaker: 0,
  network: 1,
  rate_limit: 1,
  usage_limit: 2,
  billing: 3,
  auth: 3,
};

export function noteOutage(turn: Turn, task: Task, agent: string, cause: OutageCause, death: Death): void {
  const name = turn.context.accountOf(agent);
  const standing = turn.peekAccount(name).pause;
  const isNews = !standing || task.slot?.probe || GRAVITY[cause] > GRAVITY[standing.cause];
  if (isNews) strike(turn, task, name, cause, death);
}

/** An attempt died with nothing to show. Three tasks in a row like that point at the agent, not at the tasks. */
export function noteFruitless(turn: Turn, task: Task, agent: string, death: Death): void {
  const account = turn.account(turn.context.accountOf(agent));
  if (account.pause) {
    if (task.slot?.probe) strike(turn, task, account.name, account.pause.cause, death);
    return;
  }
  if (!account.fruitless.includes(task.id)) account.fruitless.push(task.id);
  if (account.fruitless.length >= BREAKER_TASKS) strike(turn, task, account.name, 'breaker', death);
}

/** Only a probe can lift a pause: an attempt that began before it proves nothing about now. */
export function noteHealthy(turn: Turn, task: Task, agent: string): void {
  const name = turn.context.accountOf(agent);
  if (task.slot?.probe) {
    task.slot.probe = false;
    liftPause(turn, name);
  } else if (turn.peekAccount(name).fruitless.length > 0) {
    turn.account(name).fruitless = [];
  }
}

export function liftPause(turn: Turn, agent: string): void {
  const account = turn.account(agent);
  account.pause = null;
  account.fruitless = [];
  turn.settle({ subject: subjects.agent(agent), state: 'closed' });
}

function strike(turn: Turn, task: Task, agent: string, cause: Pause['cause'], death: Death): void {
  const account = turn.account(agent);
  const earlier = account.pause;
  const strikes = (earlier?.strikes ?? 0) + 1;
  const statedEnd = death.resetAt !== undefined && death.resetAt > turn.now ? death.resetAt : null;
  const needsPerson = cause === 'auth' || cause === 'billing';
  const pause: Pause = {
    cause,
    evidence: death.evidence,
    since: earlier?.since ?? turn.now,
    until: statedEnd ?? (needsPerson ? null : turn.now + jittered(backoff(turn.rules(task), strikes), turn.now)),
    stated: statedEnd !== null && cause !== 'rate_limit',
    strikes,
    announced: earlier?.announced === true && GRAVITY[earlier.cause] === GRAVITY[cause],
  };
  account.pause = pause;

  const isPassing = cause === 'rate_limit' || cause === 'network';
  const hasLasted = strikes >= LASTING.strikes || (pause.until ?? turn.now) - pause.since >= LASTING.ms;
  if (pause.announced || (isPassing && !hasLasted && !earlier?.announced)) return;
  pause.announced = true;
  const subject = subjects.agent(agent);
  turn.settle({ subject, state: 'closed' });
  turn.notify({ kind: 'paused', subject, task: null, text: pauseNotice(account, pause, turn.now) });
}

/** Adds up to a quarter. The clock's last digits stand in for chance, which the core does not have. */
function jittered(delay: number, now: number): number {
  return Math.round(delay * (1 + (now % 251) / 1000));
}
