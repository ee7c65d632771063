import type { Fleet } from '../fleet.ts';
import type { Context } from '../rules.ts';
import { roleOf, slotOf } from '../task/phase.ts';
import type { Task } from '../task/task.ts';
import type { Pause } from './account.ts';
import { isOverDailyBudget, nextMidnight, wouldSpend } from './spend.ts';

/** Why no new attempt may start, and until when. */
export interface Obstacle {
  cause: Pause['cause'] | 'manual' | 'budget' | 'low_disk';
  until: number | null;
  /** Nothing says that it ends at `until`. One attempt will try then. */
  isProbe?: boolean;
}

export function agentObstacle(fleet: Fleet, agent: string, context: Context): Obstacle | null {
  if (fleet.accounts.get(agent)?.held ?? fleet.ledger.held) return { cause: 'manual', until: null };
  const pause = fleet.accounts.get(context.accountOf(agent))?.pause;
  return pause ? { cause: pause.cause, until: pause.until, isProbe: pause.until !== null && !pause.stated } : null;
}

/** The agent that the task would start on now: its own or, while that is out of quota, a fallback that is not. */
export function chooseAgent(fleet: Fleet, task: Task, context: Context): string {
  const own = (roleOf(task) === 'reviewer' && task.gate.reviewer) || task.spec.agent;
  const tried = new Set<string>();
  for (let agent: string | undefined = own; agent && !tried.has(agent); ) {
    const obstacle = agentObstacle(fleet, agent, context);
    if (!obstacle || mayProbe(fleet, agent, context)) return agent;
    if (obstacle.cause !== 'usage_limit') break;
    tried.add(agent);
    agent = context.rules(task.spec).agents[agent]?.fallback;
  }
  return own;
}

export function mayProbe(fleet: Fleet, agent: string, context: Context): boolean {
  const until = agentObstacle(fleet, agent, context)?.until ?? null;
  if (until === null || until > context.now) return false;
  return ![...fleet.busy.values()].map(slotOf).some((slot) => slot?.probe && slot.agent === agent);
}

/** Whether the task may try a paused agent at once, because the fault may be the own error of those that met it. */
export function mayTryAtOnce(fleet: Fleet, task: Task, agent: string, context: Context): boolean {
  const pause = fleet.accounts.get(context.accountOf(agent))?.pause;
  const isHeld = agentObstacle(fleet, agent, context)?.cause === 'manual';
  return pause?.isDoubtful === true && !isHeld && !pause.metBy?.includes(task.id);
}

/** Which of two tasks should probe: the one that has not met the fault, or least lately, or can best afford a death. */
export function betterProbe({ metBy = [] }: Pick<Pause, 'metBy'>, one: Task, other: Task): Task {
  const difference = metBy.indexOf(one.id) - metBy.indexOf(other.id) || one.tally.deaths - other.tally.deaths;
  return difference <= 0 ? one : other;
}

/** An obstacle that no pause of an agent is behind: the disk, or the daily budget. */
export function fleetObstacle(fleet: Fleet, task: Task, context: Context): Obstacle | null {
  if (context.lowDisk) return { cause: 'low_disk', until: null };
  if (!isOverDailyBudget(fleet.ledger, context)) return null;
  const agent = slotOf(task)?.agent ?? chooseAgent(fleet, task, context);
  return wouldSpend(fleet, task, agent, context) ? { cause: 'budget', until: nextMidnight(context) } : null;
}

export function taskObstacle(fleet: Fleet, task: Task, context: Context): Obstacle | null {
  return fleetObstacle(fleet, task, context) ?? agentObstacle(fleet, chooseAgent(fleet, task, context), context);
}
